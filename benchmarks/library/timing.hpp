#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <iostream>
#include <limits>
#include <stdexcept>

namespace bench {

/// Keeps the compiler from dropping the work that made `result`.
void keep(const auto& result) { asm volatile("" : : "r"(&result) : "memory"); }

double seconds_of(const auto& work) {
  const auto start = std::chrono::steady_clock::now();
  keep(work());
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// In the form that measure.py reads.
void print_seconds(const auto& times) {
  std::cerr << "seconds:";
  for (const double time : times) std::cerr << ' ' << time;
  std::cerr << '\n';
}

/// For work whose first call is what counts.
void time_once(const auto& work) { print_seconds(std::array{seconds_of(work)}); }

/// Prints the least time of each. They run in turns, so that all meet the same noise: three times,
/// and on until thirty times or a second.
void time_in_turns(const auto&... work) {
  std::array<double, sizeof...(work)> least{};
  least.fill(std::numeric_limits<double>::infinity());
  double spent = 0;
  for (int round = 0; round < 3 || (round < 30 && spent < 1); ++round) {
    const std::array times{seconds_of(work)...};
    for (std::size_t i = 0; i < times.size(); ++i) {
      least[i] = std::min(least[i], times[i]);
      spent += times[i];
    }
  }
  print_seconds(least);
}

/// `time_in_turns`, for two ways to the same result.
void time_equals(const auto& ours, const auto& by_hand) {
  if (ours() != by_hand()) throw std::logic_error("the results differ");
  time_in_turns(ours, by_hand);
}

}  // namespace bench
