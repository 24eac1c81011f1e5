#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include <fxgraph/formats/pt2/graph_reader.hpp>
#include <fxgraph/formats/pt2/non_finite.hpp>
#include <fxgraph/formats/pt2/size_carrier.hpp>

namespace fxgraph::pt2 {

/// One exported program: its JSON, and what ties the graph that is read from it back to that JSON.
class program {
 public:
  /// Throws `input_error`.
  program(const byte_source& text, payload_table payloads)
      : text_(strict_json(text)), document_(text_.bytes()), payloads_(std::move(payloads)) {}

  /// Reads the graph, with all but its writer. Call it once. Throws `input_error`.
  method read(std::string name, const read_options& options) {
    program_context context{symbol_table(root(), options), is_functional()};
    const json_view fields = root()["graph_module"]["graph"];
    const json_view signature = root()["graph_module"]["signature"];
    graph_reader reader(fields, context);

    const auto arguments = fields["inputs"].items();
    auto argument = arguments.begin();
    for (const json_view spec : signature["input_specs"].items()) {
      if (argument == arguments.end()) spec.fail("the graph has no such input");
      read_input(reader, spec, *argument++);
    }
    reader.read_nodes();
    for (const json_view call : fields["nodes"].items()) nodes.push_back(call);
    call_count_ = nodes.size();
    for (const json_view spec : signature["output_specs"].items()) read_output(reader, spec);
    tie_effect_tokens(reader);
    add_unlisted_weights(reader);
    origins = reader.origins();

    auto [built, summary] = reader.finish();
    written_weights = std::move(summary.written_weights);
    let_sizes_cross(built, reader, context.symbols);
    method result{std::move(name), std::move(built), context.symbols.symbols()};
    if (summary.surely_writes_inputs) result.side_effect = "writes to an input";
    for (const std::string_view op : context.distrusted) {
      result.notes.push_back(detail::concat(
          "the file has no schema for ", op, ", so it is taken to write its arguments, which can ",
          "rule out cuts; an export after run_decompositions({}) has no such limit"));
    }
    note_blocks(result);
    return result;
  }

  json_view root() const { return document_.root(); }

  /// The version of the schema, which changes when old readers would fail.
  std::int64_t schema_major() const {
    const json_view version = root()["schema_version"];
    return (version.is(json_kind::object) ? version["major"] : version).integer();
  }

  /// Whether a node stands for an output spec, and not for a call in the file.
  bool is_write_back(node_id id) const { return id >= call_count_; }

  /// A graph input that the module supplies itself.
  struct lifted_input {
    json_view argument;
    json_view spec;
    const payload* stored;
  };

  std::vector<graph_reader::origin> origins;  ///< By value.
  std::unordered_map<value_id, lifted_input> weights;
  std::vector<value_id> written_weights;  ///< Rising.
  std::unordered_map<value_id, size_carrier> carriers;
  /// By node. Past the file's own nodes come the output specs that write a result back to an input.
  std::vector<json_view> nodes;
  /// Tokens order the effects of a functional program. One shard holds all the nodes that pass
  /// them.
  std::vector<lifted_input> token_inputs;
  std::vector<json_view> token_outputs;

 private:
  static byte_source strict_json(const byte_source& text) {
    auto quoted = quote_non_finite(text.bytes());
    return quoted ? byte_source::own(text.name(), std::move(*quoted)) : text;
  }

  /// A decorator on `forward` can make one node of a whole model.
  static void note_blocks(method& read) {
    const auto is_parameter = [&](value_id id) {
      return read.graph.values[id].kind == value_kind::weight && !read.graph.values[id].is_buffer;
    };
    for (const node& block : read.graph.nodes) {
      if (!block.op.starts_with("higher_order.wrap_with_")) continue;
      const auto parameters = std::ranges::count_if(block.inputs, is_parameter);
      if (parameters <= 2) continue;  // One layer would be one node anyway.
      return read.notes.push_back(detail::concat(
          "node '", block.name, "' is a no_grad or autocast block with ", parameters,
          " parameters, and cannot be cut; an export after run_decompositions({}) has no blocks"));
    }
  }

  bool is_functional() const {
    const auto is_strict = [](json_view name) {
      return name.string() == "ATEN" || name.string() == "EDGE";
    };
    const auto dialect = root().find("dialect");
    return dialect && !dialect->string().empty()
               ? is_strict(*dialect)
               : std::ranges::any_of(root().items_of("verifiers"), is_strict);
  }

  void read_input(graph_reader& reader, json_view spec, json_view argument) {
    const json_view chosen = alternative(spec);
    if (chosen.key() == "user_input") return reader.add_input(argument);
    if (chosen.key() == "constant_input")
      return reader.add_input(argument, chosen["name"].string());
    const json_view name = chosen["arg"]["name"];
    if (chosen.key() == "token") {
      token_inputs.push_back({argument, spec, nullptr});
      return reader.ignore(name);
    }

    const json_view path = chosen[detail::concat(chosen.key(), "_name")];
    const auto stored = payloads_.find(path.string());
    if (stored == payloads_.end()) path.fail("the archive does not hold '", path.string(), "'");
    if (path.string().size() > max_name_bytes) path.fail("the name is over 4 KiB long");
    const value_id id = reader.define(name, value_kind::weight);
    value& weight = reader.draft().values[id];
    weight.name = path.string();
    weight.module = parent_path(weight.name);
    attach(stored->second, weight);
    weight.may_cross = true;
    weight.is_buffer = chosen.key() != "parameter";
    weights.emplace(id, lifted_input{argument, spec, &stored->second});
    weight_named_.emplace(path.string(), id);
  }

  void read_output(graph_reader& reader, json_view spec) {
    const json_view chosen = alternative(spec);
    if (chosen.key() == "user_output") return reader.add_output(chosen["arg"]);
    if (chosen.key() == "token") return token_outputs.push_back(spec);
    const value_id result = reader.resolve(chosen["arg"]["name"]);
    if (!chosen.key().ends_with("_mutation")) return reader.draft().outputs.push_back(result);

    // To the rules for in-place operators, this is a copy_ at the very end.
    const value_id target = target_of_mutation(reader, chosen);
    reader.add_node({.name = "write_back_" + std::string(reader.origins()[target].name),
                     .inputs = {target, result},
                     .op = "aten.copy_.default",
                     .family = op_family::layout,
                     .module = reader.draft().values[target].module,
                     .metadata = {{std::string(note::writes_back), "true"}}},
                    {.writes = {target}});
    nodes.push_back(spec);
  }

  value_id target_of_mutation(const graph_reader& reader, json_view mutation) const {
    if (const auto input = mutation.find("user_input_name")) return reader.resolve(*input);
    const json_view path =
        mutation[mutation.find("buffer_name") ? "buffer_name" : "parameter_name"];
    const auto found = weight_named_.find(path.string());
    if (found == weight_named_.end()) path.fail("the graph has no '", path.string(), "'");
    return found->second;
  }

  /// Some versions store the second name of a tied weight, but leave it out of the graph.
  void add_unlisted_weights(graph_reader& reader) const {
    for (const auto& [name, stored] : payloads_) {
      if (weight_named_.contains(name)) continue;
      value weight{.name = name, .kind = value_kind::weight};
      attach(stored, weight);
      reader.add(std::move(weight), {});
    }
  }

  /// A size that is read from a tensor may cross, unless the model returns it as a number.
  void let_sizes_cross(graph& built, const graph_reader& reader, symbol_table& symbols) {
    std::vector<bool> is_returned(built.values.size());
    for (const value_id id : built.outputs) is_returned[id] = true;
    for (const node& call : built.nodes) {
      if (call.op != "aten.sym_size.int" || call.outputs.size() != 1) continue;
      const value_id id = call.outputs[0];
      if (is_returned[id] || origins[id].table != "sym_int_values") continue;
      value& size = built.values[id];
      std::string name = size.name + "_carrier";
      while (reader.has_name(name)) name += '_';
      carriers[id] = {name, size.name, symbols.read(*origins[id].meta, [&] { return size.name; })};
      size.may_cross = true;
      size.bytes = 0;
    }
  }

  void tie_effect_tokens(graph_reader& reader) const {
    if (token_inputs.empty()) return;
    for (const node& call : reader.draft().nodes) {
      if (call.op != "higher_order.with_effects" || call.outputs.empty()) continue;
      reader.draft().values[call.outputs[0]].may_cross = false;
    }
  }

  byte_source text_;
  json_document document_;
  payload_table payloads_;
  std::size_t call_count_ = 0;
  std::unordered_map<std::string_view, value_id> weight_named_;
};

}  // namespace fxgraph::pt2
