#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <functional>
#include <limits>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fxgraph/core/error.hpp>

namespace fxgraph::pt2 {

/// Sizes by symbol.
using bindings = std::map<std::string, double, std::less<>>;

/// A symbolic size, read and worked out.
struct formula {
  static constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

  double value = unknown;              ///< NaN if a symbol is unbound or a function is not known.
  std::string text{};                  ///< As a person would write it.
  std::vector<std::string> symbols{};  ///< Each once, sorted.

  bool is_symbol() const { return symbols.size() == 1 && symbols[0] == text; }
};

/// Reads both forms that torch has written: "2*s0 - 1" and "Add(Symbol('s0'), Integer(-1))".
class formula_parser {
 public:
  /// Throws `input_error` for a syntax error, and past 64 KiB, 100 levels of nesting or 100 infix
  /// factors.
  static formula parse(std::string_view text, const bindings& sizes) {
    formula_parser parser(text, sizes);
    if (text.size() > 65536) parser.fail(": it is over 64 KiB long");
    term whole = parser.sum();
    if (!parser.rest_.empty()) parser.fail();
    return {whole.value, std::move(whole.text), {parser.symbols_.begin(), parser.symbols_.end()}};
  }

 private:
  struct term {
    double value = formula::unknown;
    std::string text{};
  };

  formula_parser(std::string_view text, const bindings& sizes)
      : whole_(text), rest_(text), sizes_(&sizes) {}

  [[noreturn]] void fail(const char* cause = "") const {
    throw input_error("cannot read the symbolic size '", whole_.substr(0, 100), "'", cause);
  }

  bool accept(std::string_view token) {
    take(" ");
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  std::string_view take(std::string_view allowed) {
    const auto taken = rest_.substr(0, rest_.find_first_not_of(allowed));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  term sum() {
    std::vector<term> terms{product()};
    for (bool adds = accept("+"); adds || accept("-"); adds = accept("+")) {
      terms.push_back(adds ? product() : negated(product()));
    }
    return terms.size() == 1 ? std::move(terms[0]) : apply("Add", terms);
  }

  term product() {
    term left = power();
    for (int factors = 1; factors <= 100; ++factors) {  // Each copies the text so far.
      const char* function = accept("//")  ? "FloorDiv"
                             : accept("/") ? "Rational"
                             : accept("*") ? "Mul"
                                           : nullptr;
      if (function == nullptr) return left;
      left = apply(function, {left, power()});
    }
    fail(": it has over 100 factors");
  }

  term power() {
    if (++depth_ > 100) fail(": it nests over 100 levels deep");
    term result = accept("-") ? negated(power()) : atom();
    if (accept("**")) result = apply("Pow", {result, power()});
    --depth_;
    return result;
  }

  term atom() {
    if (accept("(") || accept("'")) {
      term inner = sum();
      if (!accept(")") && !accept("'")) fail();
      return inner;
    }
    if (!rest_.empty() && rest_[0] >= '0' && rest_[0] <= '9') {
      double number = formula::unknown;
      const char* end = std::from_chars(rest_.data(), rest_.data() + rest_.size(), number).ptr;
      const std::string digits(rest_.data(), end);
      rest_.remove_prefix(digits.size());
      return {number, digits};
    }
    const std::string name(take(word_characters));
    if (name.empty()) fail();
    if (accept("(")) return apply(name, arguments());
    symbols_.insert(name);
    const auto bound = sizes_->find(name);
    return {bound == sizes_->end() ? formula::unknown : bound->second, name};
  }

  /// Leaves out keyword arguments, such as positive=True.
  std::vector<term> arguments() {
    std::vector<term> list;
    do {
      take(" ");
      const std::string_view before = rest_;
      if (!take(word_characters).empty() && accept("=")) {
        take(word_characters);
        continue;
      }
      rest_ = before;
      list.push_back(sum());
    } while (accept(","));
    if (!accept(")") || list.empty()) fail();
    return list;
  }

  static term negated(const term& operand) { return {-operand.value, "-" + grouped(operand)}; }

  static std::string grouped(const term& operand) {
    return operand.text.find_first_of(" /") == std::string::npos ? operand.text
                                                                 : "(" + operand.text + ")";
  }

  static term apply(std::string_view function, const std::vector<term>& operands) {
    if (function == "Integer" || function == "Symbol" || function == "Float") return operands[0];
    const bool is_infix = function == "Add" || function == "Mul" || function == "FloorDiv";
    term result{operands[0].value,
                function == "Add" || !is_infix ? operands[0].text : grouped(operands[0])};
    if (operands.size() == 1) result.value = unary(function, result.value);
    for (std::size_t i = 1; i < operands.size(); ++i) {
      const term& next = operands[i];
      result.value = std::isnan(result.value + next.value)
                         ? formula::unknown
                         : binary(function, result.value, next.value);
      if (function == "Add") {
        result.text += next.text.starts_with('-') ? " - " + next.text.substr(1) : " + " + next.text;
      } else if (is_infix) {
        result.text += (function == "Mul" ? "*" : "//") + grouped(next);
      } else {
        result.text += ", " + next.text;
      }
    }
    if (!is_infix) result.text = detail::concat(function, "(", result.text, ")");
    return result;
  }

  static double unary(std::string_view function, double x) {
    if (function == "floor" || function == "FloorToInt") return std::floor(x);
    if (function == "ceiling" || function == "CeilToInt") return std::ceil(x);
    if (function == "TruncToInt" || function == "TruncToFloat") return std::trunc(x);
    if (function == "RoundToInt") return std::nearbyint(x);
    if (function == "Abs") return std::abs(x);
    if (function == "sqrt" || function == "OpaqueUnaryFn_sqrt") return std::sqrt(x);
    return function == "ToFloat" || function == "Identity" ? x : formula::unknown;
  }

  static double binary(std::string_view function, double a, double b) {
    if (function == "Add") return a + b;
    if (function == "Mul") return a * b;
    if (function == "Max") return std::max(a, b);
    if (function == "Min") return std::min(a, b);
    if (function == "Pow" || function == "PowByNatural" || function == "FloatPow") {
      return std::pow(a, b);
    }
    if (b == 0) return formula::unknown;
    if (function == "FloorDiv" || function == "CleanDiv") return std::floor(a / b);
    if (function == "CeilDiv") return std::ceil(a / b);
    if (function == "Mod" || function == "PythonMod") return a - b * std::floor(a / b);
    return function == "Rational" || function.ends_with("TrueDiv") ? a / b : formula::unknown;
  }

  static constexpr std::string_view word_characters =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";

  std::string_view whole_;
  std::string_view rest_;
  const bindings* sizes_;
  std::set<std::string> symbols_;
  int depth_ = 0;
};

}  // namespace fxgraph::pt2
