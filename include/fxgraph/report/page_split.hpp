#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fxgraph/report/page_tensors.hpp>
#include <fxgraph/report/split_text.hpp>

// What the page of `fxgraph report` shows of a split.

namespace fxgraph {
namespace detail {

/// Describes the shards of one graph, with each weight as its place in a report's tensors.
class shard_describer {
 public:
  shard_describer(const method& source, const size_report& sizes)
      : whole_(source.graph), rows_(sizes.tensors), places_(source, sizes) {}

  json describe(const partition& parts) const {
    std::vector<shard_id> sender(whole_.values.size(), no_id);
    json shards = json::array();
    for (shard_id id = 0; id < parts.size(); ++id) {
      const shard& part = parts[id];
      shards.push_back({{"weight_bytes", part.weight_bytes},
                        {"budget", part.budget},
                        {"oversized", part.oversized},
                        {"traffic_bytes", part.traffic_bytes},
                        {"traffic_partial", part.unknown_crossings > 0},
                        {"tensors", tensors_of(part)},
                        {"receives", received_by(part, sender)}});
      for (const value_id output : part.outputs) sender[output] = id;
      if (whole_.nodes.empty()) continue;
      shards.back()["nodes"] = part.nodes.size();
      shards.back()["span"] = span_of(whole_, part);
      shards.back()["tied_modules"] = tied_modules_of(part);
    }
    return {{"traffic_bytes", parts.traffic_bytes},
            {"traffic_partial", parts.unknown_crossings > 0},
            {"duplicated_bytes", parts.duplicated_bytes},
            {"proof", proof_of(parts)},
            {"shards", std::move(shards)}};
  }

 private:
  json tensors_of(const shard& part) const {
    json places = json::array();
    for (const value_id id : part.weights) {
      if (const auto place = places_.find(whole_.values[id])) places.push_back(*place);
    }
    return places;
  }

  /// A tied weight has several modules: for each, the first one that reads it in this shard.
  json tied_modules_of(const shard& part) const {
    std::map<std::size_t, std::string_view> readers;
    for (const node_id reader : part.nodes) {
      for (const value_id id : whole_.nodes[reader].inputs) {
        const auto place = places_.find(whole_.values[id]);
        if (!place || rows_[*place].aliases.empty()) continue;
        readers.emplace(*place, whole_.nodes[reader].module);
      }
    }
    return readers;
  }

  json received_by(const shard& part, const std::vector<shard_id>& sender) const {
    json received = json::array();
    for (const value_id id : part.inputs) {
      if (sender[id] == no_id) continue;
      const value& tensor = whole_.values[id];
      received.push_back({{"name", tensor.name},
                          {"dtype", name_of(tensor.dtype)},
                          {"shape", shape_json(tensor.shape)},
                          {"bytes", json_or_null(tensor.bytes)},
                          {"from", sender[id]}});
    }
    return received;
  }

  const graph& whole_;
  const std::vector<tensor_size>& rows_;
  tensor_places places_;
};

}  // namespace detail

/// The report page's field "split": `parts`, beside what `greedy` gives if that is known. Weights
/// are found in `sizes` by name, so call this before `recover_names`. O(n) for each shard's values.
inline json page_split_json(const method& source, const size_report& sizes, const partition& parts,
                            const std::optional<partition>& by_greedy = {}) {
  const detail::shard_describer describer(source, sizes);
  json assumed = json::array();
  for (const symbol& given : source.symbols) {
    if (given.size) assumed.push_back(detail::concat(given.name, "=", *given.size));
  }
  return {{"method", source.name},
          {"is_checkpoint", is_checkpoint(source.graph)},
          {"assumed", std::move(assumed)},
          {"notes", source.notes},
          {"plan", describer.describe(parts)},
          {"greedy", by_greedy ? describer.describe(*by_greedy) : json()},
          {"curves", json::array()}};
}

/// An entry of the report page's "curves": what `sweep` gave with the strategy of this key.
inline json page_curve_json(std::string_view strategy, const std::vector<sweep_point>& points) {
  json fields = sweep_json(points);
  fields["strategy"] = strategy;
  return fields;
}

}  // namespace fxgraph
