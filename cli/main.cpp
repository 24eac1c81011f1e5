#include <charconv>
#include <csignal>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <new>
#include <sstream>
#include <string>
#include <system_error>
#include <type_traits>
#include <variant>
#include <vector>

#include <CLI/CLI.hpp>

#include <fxgraph/core/error.hpp>

#include "command.hpp"
#include "terminal.hpp"

namespace fxgraph::cli {
namespace {

enum exit_status : int { done = 0, cannot_be_met = 1, bad_input = 2 };

std::vector<command> all_commands() {
  return {
      size_command(),  diff_command(),    ops_command(),    oplist_command(),
      split_command(), compose_command(), bits_command(),   analyze_command(),
      cuts_command(),  graph_command(),   report_command(),
  };
}

CLI::Option* add_option(CLI::App& app, const option& spec, bool* target) {
  return app.add_flag(spec.names, *target, spec.help);
}

/// What is wrong with a number, if anything. The parser would take -1 or 2^64 for the largest one.
template <class Number>
std::string check_number(std::string& text) {
  // It would also read 010 as octal.
  while (text.size() > 1 && text[0] == '0' && text[1] >= '0' && text[1] <= '9') text.erase(0, 1);
  Number number{};
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, number);
  if (parsed.ec == std::errc::result_out_of_range) return "'" + text + "' is out of range";
  if (parsed.ptr == end && text.find_first_of("0123456789.") == 0) return "";
  return detail::concat("'", text, "' is not a ", std::is_integral_v<Number> ? "whole " : "",
                        "number of zero or more");
}

template <class Target>
CLI::Option* add_option(CLI::App& app, const option& spec, Target* target) {
  CLI::Option* added = app.add_option(spec.names, *target, spec.help)->type_name(spec.value_name);
  if constexpr (std::is_same_v<Target, std::vector<std::string>>) {
    // Repeating is the way to give several, or the option would swallow the file after it.
    if (spec.names.starts_with('-')) added->allow_extra_args(false);
  } else if constexpr (!std::is_same_v<Target, std::string>) {
    using number = std::conditional_t<std::is_same_v<Target, double>, double, std::size_t>;
    added->transform(CLI::Validator(check_number<number>, ""));
  } else if (spec.value_name == "DIR" || spec.value_name == "PROGRAM" ||
             spec.value_name.starts_with("SIZE")) {
    // An unset shell variable must not pass for an absent option.
    added->check([](const std::string& text) { return text.empty() ? "it is empty" : ""; });
  }
  return added;
}

void add_command(CLI::App& app, const command& spec) {
  CLI::App& added = *app.add_subcommand(spec.name, spec.summary);
  added.footer("Examples:\n" + spec.examples)->callback(spec.run);
  for (const option& entry : spec.options) {
    CLI::Option* made =
        std::visit([&](auto* target) { return add_option(added, entry, target); }, entry.target);
    made->required(entry.required);
    for (const std::string& other : entry.excludes) made->excludes(other);
    if (!entry.needs.empty()) made->needs(entry.needs);
  }
}

void run(int argc, char** argv) {
  CLI::App app("What a model weighs, what it needs and where to cut it.", "fxgraph");
  app.set_version_flag("--version", "fxgraph " FXGRAPH_VERSION);
  app.require_subcommand(0, 1);
  app.footer(
      "Examples:\n"
      "  fxgraph size model.pt2\n"
      "  fxgraph split model.pt2 --budget 256MiB -o out/\n"
      "  fxgraph split --help\n\n"
      "Exit status: 0 done; 1 a budget or check cannot be met; 2 bad input or usage.");
  for (const command& spec : all_commands()) add_command(app, spec);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app.exit(request, text);
    return print_result(text.str());
  } catch (const CLI::ParseError& mistake) {
    throw input_error(mistake.what(), "; see --help");
  }
  if (app.get_subcommands().empty()) throw input_error("name a command; see fxgraph --help");
}

/// Tells of the exception that is being handled.
exit_status report_failure() {
  try {
    throw;
  } catch (const constraint_error& failure) {
    print_message(failure.what());
    return cannot_be_met;
  } catch (const std::bad_alloc&) {
    std::fputs("fxgraph: out of memory\n", stderr);  // This takes none.
  } catch (const std::exception& failure) {
    print_message(failure.what());
  }
  return bad_input;
}

/// A destructor cannot throw, yet that of a JSON tree allocates, and so may run out of memory.
[[noreturn]] void end_at_once() {
  if (std::current_exception()) std::_Exit(report_failure());
  std::abort();
}

}  // namespace
}  // namespace fxgraph::cli

int main(int argc, char** argv) {
  using namespace fxgraph::cli;
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size is then an error like a full disk.
  std::set_terminate(end_at_once);
  try {
    run(argc, argv);
    return done;
  } catch (const std::exception&) {
    return report_failure();
  }
}
