#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/graphml.hpp>
#include <boost/property_map/function_property_map.hpp>

#include <fxgraph/report/operator_graph/labels.hpp>

namespace fxgraph {
namespace detail {

/// Boost writes every key for every item, so a size that is unknown has to be a number.
inline long graphml_bytes(std::optional<byte_count> bytes) {
  return bytes ? static_cast<long>(*bytes) : -1;
}

}  // namespace detail

/// An operator graph as flat GraphML, in which vertex `i` has the id `n<i>`. It needs Boost's
/// headers, as the target `fxgraph::boost` gives them, but no library of Boost.
inline std::string operator_graph_graphml(const operator_graph& drawn) {
  using vertex = operator_graph::vertex;
  using arrow = operator_graph::edge;
  using boost_graph = boost::adjacency_list<boost::vecS, boost::vecS, boost::bidirectionalS,
                                            boost::no_property, operator_graph::edge>;
  boost_graph links(drawn.vertices.size());
  for (std::size_t id = 0; id < drawn.vertices.size(); ++id) {
    for (const arrow& link : drawn.vertices[id].inputs) {
      boost::add_edge(link.source, id, link, links);
    }
  }

  // One type of map for each kind of key and value keeps Boost's templates few.
  boost::dynamic_properties keys;
  const auto of_vertex = [&]<class T>(const char* name,
                                      const std::function<T(const vertex&)>& get) {
    keys.property(name,
                  boost::make_function_property_map<std::size_t>(std::function<T(std::size_t)>(
                      [&drawn, get](std::size_t id) { return get(drawn.vertices[id]); })));
  };
  const auto of_edge = [&]<class T>(const char* name, const std::function<T(const arrow&)>& get) {
    using key = boost_graph::edge_descriptor;
    keys.property(name, boost::make_function_property_map<key>(std::function<T(key)>(
                            [&links, get](key id) { return get(links[id]); })));
  };
  const auto vertex_text = [&](const char* name, auto get) {
    of_vertex(name, std::function([get](const vertex& v) { return detail::legible(get(v)); }));
  };
  const auto edge_text = [&](const char* name, auto get) {
    of_edge(name, std::function([get](const arrow& e) { return detail::legible(get(e)); }));
  };

  const std::vector<std::size_t> graphs = detail::graphs_around(drawn);
  const auto graph_of = [&](const vertex& v) -> auto& { return drawn.groups[graphs[v.place]]; };
  vertex_text("name", [](const vertex& v) { return v.name; });
  vertex_text("kind", [](const vertex& v) { return name_of(v.kind); });
  vertex_text("op", [](const vertex& v) { return v.call != nullptr ? v.call->op : ""; });
  vertex_text("val", [](const vertex& v) { return v.literal; });
  vertex_text("module", [](const vertex& v) { return v.summary.path; });
  vertex_text("module_type", [&](const vertex& v) {
    const module_summary& around = drawn.groups[v.place].summary;
    return v.summary.type.empty() && around.path == v.summary.path ? around.type : v.summary.type;
  });
  vertex_text("shards", detail::shards_label);
  vertex_text("color", [](const vertex& v) { return detail::shard_colour(v.shards); });
  vertex_text("graph", [&](const vertex& v) { return graph_of(v).name; });
  vertex_text("owner", [&](const vertex& v) {
    return graph_of(v).owner == operator_graph::none ? "" : detail::concat("n", graph_of(v).owner);
  });
  of_vertex("weight_bytes", std::function([](const vertex& v) {
              if (v.kind == operator_graph::vertex_kind::weight) {
                return detail::graphml_bytes(v.results[0]->bytes);
              }
              return v.summary.weight.unknown > 0 ? -1 : static_cast<long>(v.summary.weight.bytes);
            }));

  const auto carried = [&drawn, nothing = value{.bytes = 0}](const arrow& e) -> const value& {
    return drawn.carried_by(e) != nullptr ? *drawn.carried_by(e) : nothing;
  };
  edge_text("argument", [](const arrow& e) { return e.argument; });
  edge_text("tensor", [&](const arrow& e) { return carried(e).name; });
  edge_text("type", [&](const arrow& e) { return detail::type_label(carried(e)); });
  of_edge("bytes",
          std::function([&](const arrow& e) { return detail::graphml_bytes(carried(e).bytes); }));
  of_edge("crosses", std::function([](const arrow& e) { return e.crosses; }));

  std::ostringstream text;
  boost::write_graphml(text, links, keys, true);
  return std::move(text).str();
}

}  // namespace fxgraph
