#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

// Commands describe themselves in these plain types, so that only main.cpp compiles the parser.

namespace fxgraph::cli {

/// The variable that an option fills. Its type decides what the option accepts.
using option_target = std::variant<bool*, double*, std::size_t*, std::optional<std::size_t>*,
                                   std::string*, std::vector<std::string>*>;

struct option {
  std::string names;  ///< "-o,--output"; without a dash, a positional argument.
  option_target target;
  std::string value_name;
  std::string help;
  bool required = false;
  std::vector<std::string> excludes{};  ///< Options earlier in the list.
  std::string needs{};                  ///< One that is earlier too.
};

struct command {
  std::string name;
  std::string summary;
  std::string examples;
  std::vector<option> options;
  /// Owns the options' variables. It throws to fail: `constraint_error` gives status 1, and any
  /// other exception status 2.
  std::function<void()> run;
};

command diff_command();
command oplist_command();
command ops_command();
command report_command();
command size_command();
command split_command();
command bits_command();
command analyze_command();
command cuts_command();
command compose_command();
command graph_command();

}  // namespace fxgraph::cli
