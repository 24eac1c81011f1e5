#include "terminal.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <format>
#include <initializer_list>
#include <string>
#include <system_error>

#include <fxgraph/core/names.hpp>
#include <fxgraph/formats/io/platform.hpp>
#include <fxgraph/report/table.hpp>

namespace fxgraph::cli {
namespace {

/// The first of these environment variables that is not empty, in lower case.
std::string setting(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    const char* text = std::getenv(name);
    if (text != nullptr && *text != '\0') return detail::lower_case(text);
  }
  return "";
}

}  // namespace

table_look output_look() {
  const auto width = platform::terminal_width(stdout);
  if (!width) return {};
  const std::string locale = setting({"LC_ALL", "LC_CTYPE", "LANG"});
  return {.width = *width,
          .has_bars = true,
          .has_colour = setting({"NO_COLOR"}).empty() && setting({"TERM"}) != "dumb",
          .has_unicode = matches_wildcards("*utf*8*", locale)};
}

void print_result(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw io_error("cannot write to standard output: ", std::generic_category().message(errno));
  }
}

void print_message(std::string_view message) {
  std::fputs(std::format("fxgraph: {}\n", printable(message)).c_str(), stderr);
}

progress_bar::~progress_bar() {
  if (is_drawn_) std::fputs("\r\x1b[K", stderr);
}

void progress_bar::update(byte_count done, byte_count total) {
  if (clock::now() < next_drawing_ || total == 0) return;
  next_drawing_ = clock::now() + std::chrono::milliseconds(100);
  if (!platform::terminal_width(stderr)) return;
  constexpr byte_count width = 15;  // Small enough that no size times it overflows.
  const std::string filled(2 * (std::min(done, total) * width / total), '#');
  const std::string line = std::format("\r\x1b[KWriting [{:<{}}] {} of {}", filled, 2 * width,
                                       format_bytes(done), format_bytes(total));
  std::fputs(line.c_str(), stderr);  // A terminal that is gone must not fail the write.
  is_drawn_ = true;
}

}  // namespace fxgraph::cli
