// A file format of its own: each line has a layer's name, its weight and the size of its result.

#include <iostream>
#include <sstream>
#include <string>
#include <string_view>

#include <fxgraph/core/builder.hpp>
#include <fxgraph/formats/read_model.hpp>
#include <fxgraph/split/split.hpp>

// [format]
struct layers_format {
  static constexpr std::string_view key = "layers";

  static bool recognises(const fxgraph::byte_source& file) {
    return file.bytes().starts_with("layers\n");
  }

  static fxgraph::model read(const fxgraph::byte_source& file, const fxgraph::read_options&) {
    fxgraph::model model{.files = {{file}}};
    model.files[0].map.tile(file.size(), fxgraph::section::graph);

    fxgraph::graph_builder builder;
    fxgraph::value_id latest = builder.input("x", std::nullopt);  // The file gives no size.
    std::istringstream words(std::string(file.bytes().substr(key.size())));
    for (std::string name, weight, result; words >> name;) {
      if (!(words >> weight >> result)) throw fxgraph::input_error(name, " needs two sizes");
      const fxgraph::byte_count bytes = fxgraph::parse_bytes(weight);
      const fxgraph::value_id stored = builder.weight(name + ".weight", bytes);
      builder.draft().values[stored].storage = {model.storages.size(), bytes};
      model.storages.push_back({.disk_bytes = bytes});
      latest = builder.call(name, {latest, stored}, fxgraph::parse_bytes(result));
    }
    builder.output(latest);
    model.methods.push_back({.name = "main", .graph = builder.build()});
    return model;
  }
};
// [/format]

int main() {
  using namespace fxgraph::literals;
  for (const char* text : {"layers\nstem 3MiB 256\nbody 2MiB 4096\nhead 2MiB 40\n",
                           "layers\nstem 3MiB\n", "nodes\n"}) {
    try {
      const auto file = fxgraph::byte_source::own("net.layers", text);
      // [read]
      const fxgraph::model model =
          fxgraph::read_model(file, {}, fxgraph::registry<layers_format>{});
      const fxgraph::partition parts = fxgraph::split(model.select().graph, 5_MiB);
      // [/read]
      std::cout << parts.size() << " shards, " << parts.traffic_bytes << " bytes of traffic\n";
    } catch (const fxgraph::input_error& fault) {
      std::cout << fault.what() << '\n';
    }
  }
}
