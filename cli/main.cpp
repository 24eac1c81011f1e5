#include <csignal>
#include <exception>
#include <new>
#include <string>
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

template <class Target>
CLI::Option* add_option(CLI::App& app, const option& spec, Target* target) {
  CLI::Option* added = app.add_option(spec.names, *target, spec.help)->type_name(spec.value_name);
  if constexpr (std::is_same_v<Target, std::vector<std::string>>) {
    // Repeating is the way to give several, or the option would swallow the file after it.
    if (spec.names.starts_with('-')) added->allow_extra_args(false);
  } else if constexpr (!std::is_same_v<Target, std::string>) {
    const auto check = [](std::string& text) {
      // The parser would read 010 as octal.
      while (text.size() > 1 && text[0] == '0' && text[1] != '.') text.erase(0, 1);
      const bool is_number = text.find_first_not_of("0123456789.e") == std::string::npos;
      return is_number && !text.empty() ? "" : "'" + text + "' is not a number of zero or more";
    };
    added->transform(CLI::Validator(check, ""));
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

exit_status run(int argc, char** argv) {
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
    app.exit(request);
    return done;
  } catch (const CLI::ParseError& mistake) {
    throw input_error(mistake.what(), "; see --help");
  }
  if (app.get_subcommands().empty()) throw input_error("name a command; see fxgraph --help");
  return done;
}

}  // namespace
}  // namespace fxgraph::cli

int main(int argc, char** argv) {
  using namespace fxgraph::cli;
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size is then an error like a full disk.
  try {
    return run(argc, argv);
  } catch (const fxgraph::constraint_error& failure) {
    print_message(failure.what());
    return cannot_be_met;
  } catch (const std::bad_alloc&) {
    print_message("out of memory");
  } catch (const std::exception& failure) {
    print_message(failure.what());
  }
  return bad_input;
}
