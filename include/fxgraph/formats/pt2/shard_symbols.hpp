#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <fxgraph/config/json.hpp>
#include <fxgraph/formats/pt2/formula.hpp>
#include <fxgraph/formats/pt2/schema.hpp>

namespace fxgraph::pt2 {

/// Rewrites the symbolic sizes of one shard so that torch accepts them.
///
/// torch checks an input by solving its sizes for their symbols, which it cannot do for n//2. And
/// it insists that some value gives each data-dependent symbol, which may now be in another shard.
/// In both cases the formula becomes a fresh symbol.
class shard_symbols {
 public:
  /// Notes a value's type. All of them must be noted before any is rewritten.
  void note(json_view meta, bool is_received) {
    if (!is_symbolic(meta)) return;
    const auto sizes = meta.find("sizes");
    if (!sizes) return note_size(meta, is_received);
    for (const json_view size : sizes->items()) note_size(size, is_received);
  }

  /// Notes that a value gives all the symbols in its formula.
  void note_given(json_view meta) {
    if (!is_symbolic(meta)) return;
    for (const auto& name : parse(meta["as_expr"]["expr_str"].string()).symbols)
      given_.insert(name);
  }

  /// The type as JSON. A flag's is only ever used to learn from an assertion, so it can be dropped.
  std::string rewrite(json_view meta, bool is_flag) {
    if (!is_symbolic(meta)) return meta.text();
    if (is_flag) {
      const formula condition = parse(meta["as_expr"]["expr_str"].string());
      if (has_lost_symbol(condition)) return R"({"as_bool": true})";
    }
    json fields = json::parse(meta.source(), nullptr, true, true);
    rewrite_formulas(fields);
    return fields.dump();
  }

  /// The `range_constraints` for all that was rewritten.
  std::string ranges(json_view program) const {
    json kept = json::object();
    for (const json_view range : program.members_of("range_constraints")) {
      if (!used_.contains(canonical(parse(range.key()).text))) continue;
      kept[std::string(range.key())] = json::parse(range.text(), nullptr, true, true);
    }
    for (const auto& [text, name] : fresh_) kept[name] = {{"min_val", 0}, {"max_val", nullptr}};
    return kept.dump();
  }

 private:
  static bool is_symbolic(json_view meta) { return meta.source().contains("\"expr_str\""); }

  static formula parse(std::string_view text) { return formula_parser::parse(text, {}); }

  /// Enough to match "2*s0 + 1", a key of the ranges, to its longer form, whose terms may be
  /// swapped.
  static std::string canonical(std::string text) {
    if (text.contains(' ')) std::ranges::sort(text);
    return text;
  }

  void note_size(json_view size, bool is_received) {
    const json_view chosen = alternative(size);
    if (chosen.key() != "as_expr") return;
    const formula parsed = parse(chosen["expr_str"].string());
    if (parsed.is_symbol()) {
      given_.insert(parsed.text);
    } else if (is_received) {
      unsolvable_.insert(parsed.text);
    }
  }

  bool has_lost_symbol(const formula& parsed) const {
    return std::ranges::any_of(parsed.symbols, [this](const std::string& name) {
      return name.starts_with('u') && !given_.contains(name);
    });
  }

  void rewrite_formulas(json& fields) {
    if (!fields.is_structured()) return;
    if (!fields.contains("expr_str") || !fields["expr_str"].is_string()) {
      for (json& field : fields) rewrite_formulas(field);
      return;
    }
    const formula parsed = parse(fields["expr_str"].get_ref<const std::string&>());

    if (unsolvable_.contains(parsed.text) || has_lost_symbol(parsed)) {
      fields["expr_str"] =
          "Symbol('" + fresh_name(parsed.text) + "', nonnegative=True, integer=True)";
      return;
    }
    used_.insert(canonical(parsed.text));
    used_.insert(parsed.symbols.begin(), parsed.symbols.end());
  }

  /// torch numbers its own symbols from below 100. A shard of a shard must avoid ours too.
  const std::string& fresh_name(const std::string& text) {
    std::string& name = fresh_[text];
    while (name.empty() || given_.contains(name)) name = detail::concat("s", next_number_++);
    return name;
  }

  std::set<std::string> given_;
  std::set<std::string> unsolvable_;
  std::set<std::string> used_;
  std::map<std::string, std::string> fresh_;
  std::size_t next_number_ = 100000;
};

}  // namespace fxgraph::pt2
