#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <limits>

namespace bench {

/// Keeps the compiler from dropping the work that made `result`.
template <class T>
void keep(const T& result) {
  asm volatile("" : : "r"(&result) : "memory");
}

template <class Work>
double milliseconds(Work& work) {
  const auto start = std::chrono::steady_clock::now();
  keep(work());
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

/// Prints the least time of each, run in turns so that both meet the same noise.
template <class Ours, class Baseline>
void compare(const char* label, Ours ours, Baseline baseline, int rounds = 15) {
  double ours_ms = std::numeric_limits<double>::infinity();
  double baseline_ms = ours_ms;
  for (int round = 0; round < rounds; ++round) {
    ours_ms = std::min(ours_ms, milliseconds(ours));
    baseline_ms = std::min(baseline_ms, milliseconds(baseline));
  }
  std::printf("| %s | %.2f ms | %.2f ms | %.2f |\n", label, ours_ms, baseline_ms,
              ours_ms / baseline_ms);
}

}  // namespace bench
