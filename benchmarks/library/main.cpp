// Times one job of the library, for ../library.py:  library_benchmark JOB ARGUMENT...

#include <exception>
#include <iostream>
#include <map>
#include <string>

#include "jobs.hpp"

int main(int count, char** words) {
  const std::map<std::string, void (*)(const bench::arguments&)> jobs{
      {"five", bench::five_analyzers},
      {"largest", bench::largest_weights},
      {"composed", bench::composed_queries},
      {"registered", bench::registered_queries},
      {"ordered", bench::ordered_split},
      {"best", bench::best_split},
      {"load", bench::load_file},
      {"size", bench::size_file},
      {"split", bench::split_file},
      {"write", bench::write_shards}};
  if (count < 2 || !jobs.contains(words[1])) {
    std::cerr << "no such job; use scripts/benchmark\n";
    return 2;
  }
  try {
    jobs.at(words[1])({words + 2, words + count});
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
  return 0;
}
