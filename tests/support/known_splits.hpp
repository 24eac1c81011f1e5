#pragma once

#include <cstddef>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include <fxgraph/formats/graph_json/reader.hpp>
#include <nlohmann/json.hpp>

namespace support {

/// A real model's graph, a budget, and the best split that is known for them.
struct known_split {
  std::string name;
  fxgraph::graph graph;
  fxgraph::byte_count budget;
  std::pair<std::size_t, fxgraph::byte_count> shards_and_traffic;
};

/// The rows of `folder`/best-known.jsonl; none if it is missing.
inline std::vector<known_split> known_splits(const std::filesystem::path& folder) {
  std::vector<known_split> rows;
  std::ifstream list(folder / "best-known.jsonl");
  for (std::string line; std::getline(list, line);) {
    const auto row = nlohmann::json::parse(line);
    const auto name = row["graph"].get<std::string>();
    const auto text = (std::ostringstream() << std::ifstream(folder / name).rdbuf()).str();
    rows.push_back({name, fxgraph::read_graph_json(text), row["budget"], row["best_known"]});
  }
  return rows;
}

}  // namespace support
