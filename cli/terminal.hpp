#pragma once

#include <chrono>
#include <string_view>

#include <fxgraph/core/bytes.hpp>
#include <fxgraph/report/table_layout.hpp>

namespace fxgraph::cli {

/// Writes text to standard output. Throws `io_error`.
void print_result(std::string_view text);

/// What standard output can show. Unless it is a terminal, tables stay whole and plain.
table_look output_look();

/// Writes one line to standard error, made safe for a terminal.
void print_message(std::string_view message);

/// Shows how far a write has come, if it lasts and standard error is a terminal.
class progress_bar {
 public:
  progress_bar() = default;
  progress_bar(const progress_bar&) = delete;
  progress_bar& operator=(const progress_bar&) = delete;
  ~progress_bar();

  void update(byte_count done, byte_count total);

 private:
  using clock = std::chrono::steady_clock;

  clock::time_point next_drawing_ = clock::now() + std::chrono::milliseconds(200);
  bool is_drawn_ = false;
};

}  // namespace fxgraph::cli
