#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <fxgraph/formats/model.hpp>
#include <fxgraph/formats/pt2/formula.hpp>
#include <fxgraph/formats/pt2/schema.hpp>

namespace fxgraph::pt2 {

/// Gives each symbolic dimension of a program a size: the user's if there is one, else the hint
/// that the export recorded, else none.
class symbol_table {
 public:
  /// Throws `input_error` if a size from the user is outside the range that was exported.
  symbol_table(json_view program, const read_options& options) : options_(&options) {
    for (const auto& [name, size] : options.dims) {
      check_range(program, name, size);
      sizes_[name] = static_cast<double>(size);
    }
  }

  /// Reads a SymInt. Inputs must come first, since their hints bind the symbols. `origin()` says
  /// where a new symbol was found.
  dim read(json_view size, auto origin) {
    const json_view chosen = alternative(size);
    if (chosen.key() != "as_expr") return {chosen.count()};
    const std::string_view text = chosen["expr_str"].string();
    if (const auto known = dims_.find(text); known != dims_.end()) return known->second;

    const auto given = hint_of(chosen);
    const double hint = given ? given->real() : formula::unknown;
    formula parsed = formula_parser::parse(text, sizes_);
    if (std::isnan(parsed.value) && solve(text, parsed, hint)) {
      parsed = formula_parser::parse(text, sizes_);
    }
    const auto is_given = [this](const std::string& name) { return options_->dims.contains(name); };
    if (std::isnan(parsed.value) && std::ranges::none_of(parsed.symbols, is_given)) {
      parsed.value = hint;
    }
    for (const std::string& name : parsed.symbols) {
      if (origins_.contains(name)) continue;
      origins_[name] =
          parsed.is_symbol() ? origin() : parsed.text.substr(0, 100) + " is " + origin();
    }
    if (parsed.symbols.empty()) parsed.text.clear();
    return dims_[text] = dim(parsed.text, as_size(parsed.value));
  }

  /// Those that `read` has met, by name.
  std::vector<symbol> symbols() const {
    std::vector<symbol> list;
    for (const auto& [name, origin] : origins_) {
      const auto bound = sizes_.find(name);
      list.push_back({name, bound == sizes_.end() ? std::nullopt : as_size(bound->second), origin});
    }
    return list;
  }

 private:
  static std::optional<std::uint64_t> as_size(double value) {
    if (std::isnan(value) || value < 0 || value != std::floor(value)) return std::nullopt;
    if (value > 0x1p53) detail::refuse_size();
    return static_cast<std::uint64_t>(value);
  }

  static void check_range(json_view program, const std::string& name, std::uint64_t size) {
    const auto ranges = program.find("range_constraints");
    const auto range = ranges ? ranges->find(name) : std::nullopt;
    if (!range) return;
    const auto bound = [&](const char* field, double otherwise) {
      const auto given = range->find(field);
      return given && !given->is(json_kind::string) ? given->real() : otherwise;
    };
    // torch records 2 as the least size of every dimension, and still accepts 0 and 1.
    const double least = bound("min_val", 0) <= 2 ? 0 : bound("min_val", 0);
    const auto wanted = static_cast<double>(size);
    if (wanted >= least && wanted <= bound("max_val", wanted)) return;
    throw input_error(name, "=", size, " is outside the exported range ", range->text());
  }

  /// Binds the one free symbol of a size such as s0 or 2*s0 + 1, from its hint.
  bool solve(std::string_view text, const formula& parsed, double hint) {
    const auto is_free = [this](const std::string& name) { return !sizes_.contains(name); };
    if (std::ranges::count_if(parsed.symbols, is_free) != 1) return false;
    const std::string& name = *std::ranges::find_if(parsed.symbols, is_free);
    const auto value_at = [&](double size) {
      sizes_[name] = size;
      return formula_parser::parse(text, sizes_).value;
    };
    const double base = value_at(0);
    const double solution = (hint - base) / (value_at(1) - base);
    if (parsed.symbols.size() == 1 && std::isfinite(solution) && value_at(solution) == hint)
      return true;
    sizes_.erase(name);
    return false;
  }

  const read_options* options_;
  bindings sizes_;
  std::map<std::string, std::string> origins_;
  std::unordered_map<std::string_view, dim> dims_;
};

}  // namespace fxgraph::pt2
