#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include <fxgraph/formats/pt2/non_finite.hpp>
#include <fxgraph/formats/pt2/payload.hpp>
#include <fxgraph/formats/pt2/schema.hpp>

// Where an ETRecord departs from what the reader of .pt2 programs expects.

namespace fxgraph::executorch {

/// The strict JSON of a graph. The last stage of an export turns the write to a buffer into a node,
/// and leaves in the signature an output that the graph no longer has. Such outputs are dropped.
inline byte_source without_stale_outputs(const byte_source& source) {
  const std::string_view bytes = source.bytes();
  if (!bytes.contains("\"memory.alloc\"")) return source;
  std::string text = pt2::quote_non_finite(bytes).value_or(std::string(bytes));
  const json_document document(text);
  const json_view fields = document.root()["graph_module"];
  std::set<std::string_view> defined;
  for (const json_view meta : fields["graph"].members_of("tensor_values"))
    defined.insert(meta.key());
  const json_view specs = fields["signature"]["output_specs"];
  std::string kept;
  for (const json_view spec : specs.items()) {
    const json_view chosen = pt2::alternative(spec);
    if (chosen.key().ends_with("_mutation") && !defined.contains(chosen["arg"]["name"].string()))
      continue;
    kept.append(kept.empty() ? "" : ",").append(spec.source());
  }
  const auto start = static_cast<std::size_t>(specs.source().data() - text.data());
  text.replace(start + 1, specs.source().size() - 2, kept);
  return byte_source::own(source.name(), std::move(text));
}

/// A graph of 2023 reads stored tensors by name, and says nothing of their types.
inline void attach_tensors(const pt2::payload_table& table, graph& target) {
  for (value& weight : target.values) {
    if (weight.kind != value_kind::weight || weight.storage) continue;
    const auto found = table.find(weight.name);
    if (found == table.end()) throw input_error("the archive does not hold '", weight.name, "'");
    pt2::attach(found->second, weight);
  }
  for (node& call : target.nodes) {
    for (graph& body : call.bodies) attach_tensors(table, body);
  }
}

}  // namespace fxgraph::executorch
