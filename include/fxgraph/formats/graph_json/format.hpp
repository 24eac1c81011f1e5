#pragma once

#include <memory>
#include <set>
#include <string_view>
#include <vector>

#include <fxgraph/core/storage_index.hpp>
#include <fxgraph/formats/diagnose.hpp>
#include <fxgraph/formats/graph_json/reader.hpp>
#include <fxgraph/formats/graph_json/writer.hpp>

namespace fxgraph {

/// fxgraph's own JSON. It describes weights and holds none, so their sizes are as it states them.
struct graph_json_format {
  static constexpr std::string_view key = "graph-json";

  static bool recognises(const byte_source& source) {
    return detail::text_start(source.bytes()).starts_with('{');
  }

  static model read(const byte_source& source, const read_options& options) {
    model loaded{.files = {{source}}};
    loaded.files[0].map.tile(source.size(), section::graph);
    method& main = loaded.methods.emplace_back();
    main.name = "main";
    main.graph = read_graph_json(source.bytes(), options);
    main.symbols = list_symbols(main.graph);
    main.writer = std::make_shared<graph_json_writer>();
    list_storages(main.graph, loaded.storages);
    return loaded;
  }

 private:
  static std::vector<symbol> list_symbols(const graph& described) {
    std::vector<symbol> symbols;
    std::set<std::string_view> seen;
    for (const value& tensor : described.values) {
      for (std::size_t i = 0; tensor.shape && i < tensor.shape->size(); ++i) {
        const dim& size = (*tensor.shape)[i];
        if (size.symbol.empty() || !seen.insert(size.symbol).second) continue;
        symbols.push_back(
            {size.symbol, size.size, detail::concat("dimension ", i, " of ", tensor.name)});
      }
    }
    return symbols;
  }

  static void list_storages(graph& described, std::vector<stored_data>& storages) {
    const storage_index index(described);
    std::vector<std::pair<value_id, storage_info>> found;
    std::vector<std::size_t> id_of(described.values.size());
    for (value_id id = 0; id < described.values.size(); ++id) {
      if (described.values[id].kind != value_kind::weight) continue;
      if (index.leader(id) == id) {
        id_of[id] = storages.size();
        storages.push_back({index.bytes(id)});
      }
      found.push_back({id, {id_of[index.leader(id)], index.bytes(id)}});
    }
    for (const auto& [id, storage] : found) described.values[id].storage = storage;
  }
};

}  // namespace fxgraph
