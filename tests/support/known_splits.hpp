#pragma once

#include <cstddef>
#include <filesystem>
#include <fstream>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <fxgraph/core/builder.hpp>
#include <nlohmann/json.hpp>

namespace support {

/// A real model's graph, a budget, and the best split that is known for them.
struct known_split {
  std::string name;
  fxgraph::graph graph;
  fxgraph::byte_count budget;
  std::pair<std::size_t, fxgraph::byte_count> shards_and_traffic;
};

inline fxgraph::graph load_graph(const std::filesystem::path& path) {
  const auto file = nlohmann::json::parse(std::ifstream(path));
  fxgraph::graph_builder builder;
  std::map<std::string, fxgraph::value_id> ids;
  for (const auto& v : file["values"]) {
    const std::string kind = v.value("kind", "");
    ids[v["name"]] = kind == "weight" ? builder.weight(v["name"], v["bytes"])
                     : kind == "input"
                         ? builder.input(v["name"], v["bytes"].get<std::size_t>())
                         : builder.add_value({v["name"], v["bytes"].get<std::size_t>()});
  }
  for (const auto& n : file["nodes"]) {
    fxgraph::node added{.name = n["name"]};
    for (const auto& name : n["inputs"]) added.inputs.push_back(ids.at(name));
    for (const auto& name : n["outputs"]) added.outputs.push_back(ids.at(name));
    builder.add_node(added);
  }
  for (const auto& name : file["outputs"]) builder.output(ids.at(name));
  return builder.build();
}

/// The rows of `folder`/best-known.jsonl; none if it is missing.
inline std::vector<known_split> known_splits(const std::filesystem::path& folder) {
  std::vector<known_split> rows;
  std::ifstream list(folder / "best-known.jsonl");
  for (std::string line; std::getline(list, line);) {
    const auto row = nlohmann::json::parse(line);
    const auto name = row["graph"].get<std::string>();
    rows.push_back({name, load_graph(folder / name), row["budget"], row["best_known"]});
  }
  return rows;
}

}  // namespace support
