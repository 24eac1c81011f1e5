#pragma once

#include <cstddef>
#include <exception>
#include <iostream>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <fxgraph/formats/load.hpp>
#include <fxgraph/report/analysis.hpp>

namespace fxgraph {
namespace detail {

inline analysis_request parse_analysis_request(std::span<char* const> words) {
  analysis_request request;
  std::vector<std::string>* plain_words = &request.files;
  for (std::size_t i = 1; i < words.size(); ++i) {
    const std::string_view word = words[i];
    if (!word.starts_with('-')) {
      plain_words->emplace_back(word);
      continue;
    }
    plain_words = word == "--with" ? &request.keys : &request.files;
    if ((word == "--config" || word == "--method") && i + 1 < words.size()) {
      (word == "--config" ? request.config : request.method) = words[++i];
    } else if (word == "--list" || word == "--json") {
      (word == "--list" ? request.list : request.as_json) = true;
    } else if (word != "--with") {
      throw input_error(
          "usage: ", words[0],
          " FILE... [--with KEY...] [--config FILE] [--method NAME] [--list] [--json]");
    }
  }
  return request;
}

}  // namespace detail

/// The whole `main` of a command like `fxgraph analyze` that knows the analyzers of `known`.
/// Returns 0, or prints a message and returns 2.
template <class... Entries>
int analyze_main(int argc, char* const* argv, const registry<Entries...>& known) {
  try {
    const auto request = detail::parse_analysis_request({argv, static_cast<std::size_t>(argc)});
    const auto load = [](const std::string& path) { return load_model(path); };
    if (std::cout << run_analysis(known, request, load) << std::flush) return 0;
    throw io_error("cannot write to standard output");
  } catch (const std::exception& failure) {
    std::cerr << printable(failure.what()) << '\n';
    return 2;
  }
}

}  // namespace fxgraph
