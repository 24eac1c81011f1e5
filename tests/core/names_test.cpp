#include <doctest/doctest.h>

#include <regex>

#include <fxgraph/core/names.hpp>

#include "support/graphs.hpp"

using namespace fxgraph;

TEST_CASE("wildcards match as the equivalent regular expression does") {
  support::dice roll(3);
  for (int i = 0; i < 1000; ++i) {
    std::string pattern;
    std::string expression;
    std::string text;
    for (auto n = roll.below(6); n > 0; --n) {
      const auto pick = roll.below(4);
      pattern += "ab?*"[pick];
      expression += std::array{"a", "b", ".", ".*"}[pick];
    }
    for (auto n = roll.below(7); n > 0; --n) text += "ab*."[roll.below(4)];
    const std::regex whole(expression);
    CHECK(matches_wildcards(pattern, text) == std::regex_match(text, whole));
    std::optional<std::string> outermost;
    for (std::size_t end = text.size(); end > 0; --end) {
      const std::string module = text.substr(0, end);
      if ((text + '.')[end] == '.' && std::regex_match(module, whole)) outermost = module;
    }
    CHECK((enclosing_module(pattern, text) == outermost));
  }
}

TEST_CASE("modules match in whole components, the outermost first") {
  CHECK((enclosing_module("layer1", "layer1.conv") == "layer1"));
  CHECK(!enclosing_module("layer1", "layer10.conv"));
  CHECK((enclosing_module("h.*", "h.3.attn.q") == "h.3"));
  CHECK((enclosing_module("*.attn", "h.3.attn.q") == "h.3.attn"));
  CHECK(!enclosing_module("*", ""));
  CHECK(parent_path("weight").empty());
}

TEST_CASE("the nearest name is suggested, and a missing prefix counts as near") {
  const auto hint_for = [](std::string_view typed) {
    name_suggester nearest(typed);
    for (const char* name : {"", "head", "model.encoder", "decoder"}) nearest.consider(name);
    return nearest.hint();
  };
  CHECK(hint_for("HAED") == "; did you mean 'head'?");
  CHECK(hint_for("encoder") == "; did you mean 'model.encoder'?");
  CHECK(name_suggester("x").hint().empty());
  name_suggester module("model.encodr");
  module.consider_modules("model.Encoder.layers.0");
  CHECK(module.hint() == "; did you mean 'model.Encoder'?");
}
