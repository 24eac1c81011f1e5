#include <doctest/doctest.h>

#include <algorithm>
#include <sstream>
#include <string>
#include <vector>

#include <fxgraph/core/builder.hpp>
#include <fxgraph/report/operator_graph.hpp>
#include <fxgraph/report/operator_graph/dot.hpp>
#include <fxgraph/report/operator_graph/graphml.hpp>

#include "support/errors.hpp"
#include "support/files.hpp"

using namespace fxgraph;

namespace {

using names = std::vector<std::string>;

template <class Item>
const Item& called(const std::vector<Item>& items, const std::string& name) {
  const auto found = std::ranges::find(items, name, &Item::name);
  REQUIRE_MESSAGE(found != items.end(), name);
  return *found;
}

names members(const operator_graph& drawn, const std::string& group) {
  names found;
  for (const operator_graph::element& member : called(drawn.groups, group).elements) {
    found.push_back(member.is_group ? drawn.groups[member.index].name
                                    : drawn.vertices[member.index].name);
  }
  return found;
}

names sources(const operator_graph& drawn, const std::string& vertex) {
  names found;
  for (const operator_graph::edge& link : called(drawn.vertices, vertex).inputs) {
    found.push_back(drawn.vertices[link.source].name + (link.crosses ? " crosses" : ""));
  }
  return found;
}

/// A chain in which node `i` has the name and module `paths[i]`, and a weight of 100 bytes.
graph module_chain(const names& paths) {
  graph_builder builder;
  value_id last = builder.input("x", 4);
  for (const std::string& path : paths) {
    last = builder.call(path, {last, builder.weight(path.empty() ? "w" : path + ".w", 100)}, 8);
  }
  builder.output(last);
  return builder.build();
}

}  // namespace

TEST_CASE("modules nest, whatever is in their brackets, and the rest is unattributed") {
  graph source = module_chain({"a.d[1.5, 2].fc", "", "a.act", "ab"});
  source.nodes[0].metadata = {
      {"nn_module_stack", "L__self__,,Net;L['self'].a.d[1.5, 2],a.d[1.5, 2],my.Block"}};
  const operator_graph drawn = make_operator_graph(source, {.has_modules = true});
  CHECK(members(drawn, "base") == names{"inputs", "forward", "outputs"});
  CHECK(members(drawn, "forward") == names{"a", "(no module)", "ab"});
  CHECK(members(drawn, "a") == names{"a.d[1.5, 2]", "a.act"});
  CHECK(members(drawn, "(no module)") == names{"node_1"});
  CHECK(called(drawn.groups, "a.d[1.5, 2]").summary.type == "my.Block");
  CHECK(called(drawn.groups, "a").summary.weight.bytes == 200U);
  CHECK(called(drawn.groups, "forward").summary.nodes == 4U);
  CHECK(members(make_operator_graph(source), "forward").size() == 4U);
}

TEST_CASE("a tied weight counts in each of its modules, and once above them") {
  const model loaded = support::load(support::fixture("tied.pt2"));
  const graph& source = loaded.select().graph;
  const operator_graph drawn = make_operator_graph(source, {.has_modules = true});
  const auto weight = [&](const char* group) {
    return called(drawn.groups, group).summary.weight.bytes;
  };
  const byte_count table = *called(source.values, "embedding.weight").bytes;
  CHECK(weight("embedding") == table);
  CHECK(weight("head") == table);
  CHECK(weight("forward") == table + weight("middle") + weight("(no module)"));
  const operator_graph folded = make_operator_graph(source, {.depth = 1});
  CHECK(sources(folded, "embedding") == names{source.values[source.inputs[0]].name});
}

TEST_CASE("a focus turns the rest into inputs and outputs, and depth counts from it") {
  const graph source = module_chain({"a.x", "b.c.x", "b.c.y", "b.d", "bb"});
  const operator_graph drawn = make_operator_graph(source, {.depth = 1, .focus = "b"});
  CHECK(members(drawn, "inputs") == names{"a.x"});
  CHECK(members(drawn, "b") == names{"b.c", "b.d"});
  CHECK(sources(drawn, "b.c") == names{"a.x"});
  CHECK(sources(drawn, "output") == names{"b.d"});
  CHECK(called(drawn.vertices, "b.c").summary.weight.bytes == 200U);
  CHECK_REFUSES(make_operator_graph(source, {.focus = "b.e"}), input_error, "did you mean 'b.");
}

TEST_CASE("a module that a cut runs through has a box for each shard") {
  const graph source = module_chain({"a.x", "a.y", "b"});
  const partition parts{{{.nodes = {0}, .weights = {1}, .inputs = {0}},
                         {.nodes = {1, 2}, .weights = {3, 5}, .inputs = {2}}}};
  const operator_graph drawn = make_operator_graph(source, {.depth = 1, .parts = &parts});
  CHECK(members(drawn, "forward") == names{"a", "a#2", "b"});
  CHECK(sources(drawn, "a") == names{"x"});
  CHECK(sources(drawn, "a#2") == names{"a crosses"});
  CHECK(sources(drawn, "b") == names{"a#2"});
  CHECK(called(drawn.vertices, "a#2").summary.weight.bytes == 100U);
}

TEST_CASE("names are unique, and a made-up one never takes a real one") {
  const graph source = module_chain({"x", "x", "x#2", "output"});
  const operator_graph drawn = make_operator_graph(source);
  CHECK(members(drawn, "forward") == names{"x", "x#3", "x#2", "output"});
  CHECK(members(drawn, "outputs") == names{"output#2"});
}

TEST_CASE("a path of any length makes a tree of bounded depth") {
  std::string path = "a";
  for (int i = 0; i < 100'000; ++i) path += ".a";
  const graph source = module_chain({path});
  const operator_graph drawn = make_operator_graph(source, {.has_modules = true});
  CHECK(drawn.groups.size() == 4 + detail::module_tree::most_levels);
  CHECK(drawn.groups.back().name == path);
}

TEST_CASE("Boost reads the GraphML back") {
  const graph source = module_chain({"<b>\"&amp;'\\", "=1+1\x1b\xff\xef\xbf\xbf é"});
  const operator_graph drawn = make_operator_graph(source);
  struct read_vertex {
    std::string name;
  };
  struct read_edge {
    long bytes = 0;
  };
  boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS, read_vertex, read_edge> read;
  boost::dynamic_properties keys(boost::ignore_other_properties);
  keys.property("name", get(&read_vertex::name, read));
  keys.property("bytes", get(&read_edge::bytes, read));
  std::istringstream text(operator_graph_graphml(drawn));
  boost::read_graphml(text, read, keys);

  REQUIRE(num_vertices(read) == 6U);
  CHECK(num_edges(read) == 5U);
  CHECK(read[0].name == "<b>\"&amp;'\\");
  CHECK(read[1].name == "=1+1\\x1b\uFFFD\uFFFD é");
  const auto [link, exists] = boost::edge(0, 1, read);
  REQUIRE(exists);
  CHECK(read[link].bytes == 8);
}

TEST_CASE("in DOT the unread name of a tied weight is joined to the one that is read") {
  const model loaded = support::load(support::fixture("tied.pt2"));
  const operator_graph drawn = make_operator_graph(loaded.select().graph);
  const auto id_of = [&](const std::string& name) {
    return "n" + std::to_string(&called(drawn.vertices, name) - drawn.vertices.data());
  };
  const std::string dot = operator_graph_dot(drawn);
  const auto tie =
      dot.find(id_of("embedding.weight") + " -> " + id_of("head.weight") + " [style=dotted");
  REQUIRE(tie != std::string::npos);
  CHECK(dot.find("dotted") == dot.rfind("dotted"));  // The weight "unused" has no twin.
}
