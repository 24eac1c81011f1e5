#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include <fxgraph/core/builder.hpp>
#include <fxgraph/formats/pt2/node_effects.hpp>
#include <fxgraph/formats/pt2/payload.hpp>
#include <fxgraph/formats/pt2/products.hpp>
#include <fxgraph/formats/pt2/symbol_table.hpp>

namespace fxgraph::pt2 {

/// What a program's graph shares with the bodies nested in it.
struct program_context {
  symbol_table symbols;
  bool is_functional = false;  ///< Its dialect promises that no operator writes an argument.
  std::unordered_map<std::string_view, operator_facts> operators{};
  std::set<std::string_view> distrusted{};  ///< Operators that were assumed to write everything.
};

/// Reads one serialised graph. Node `n` is the n-th of the file. Every fault throws `input_error`.
class graph_reader {
 public:
  /// Where a value came from: its name in the file, and its entry in a table such as tensor_values.
  struct origin {
    std::string_view name{};
    std::optional<json_view> meta{};
    std::string_view table{};
  };

  /// Reads a graph that has no signature, so that all its inputs are the caller's.
  static std::pair<graph, effect_summary> read_body(json_view fields, program_context& context) {
    graph_reader body(fields, context);
    for (const json_view argument : fields["inputs"].items()) body.add_input(argument);
    body.read_nodes();
    for (const json_view argument : fields["outputs"].items()) body.add_output(argument);
    return body.finish();
  }

  graph_reader(json_view fields, program_context& context)
      : fields_(fields), context_(&context), is_of_2023_(fields.find("constants").has_value()) {
    for (const char* table : {"tensor_values", "sym_int_values", "sym_bool_values",
                              "sym_float_values", "custom_obj_values"}) {
      for (const json_view meta : fields.members_of(table)) {
        scope_[meta.key()].from = {meta.key(), meta, table};
      }
    }
  }

  graph& draft() { return builder_.draft(); }
  const std::vector<origin>& origins() const { return origins_; }

  /// Adds the value that `name` stands for, with the type that the file gives it.
  value_id define(json_view name, value_kind kind) {
    if (name.string().size() > max_name_bytes) name.fail("the name is over 4 KiB long");
    entry& known = scope_[name.string()];
    if (known.id != no_id) name.fail("'", name.string(), "' is defined twice");
    known.from.name = name.string();
    value made{.name = std::string(name.string()), .kind = kind};
    if (known.from.table == "tensor_values") {
      known.from.meta = known.from.meta->find("meta").value_or(*known.from.meta);  // As in 2023.
      read_tensor_type(*known.from.meta, made);
    } else {
      made.may_cross = false;  // A size, a flag or an object.
      if (known.from.table.starts_with("sym_")) made.bytes = sizeof(std::int64_t);
    }
    return known.id = add(std::move(made), known.from);
  }

  /// Adds a value that no name in the file leads to.
  value_id add(value made, const origin& from) {
    origins_.push_back(from);
    return builder_.add_value(std::move(made));
  }

  bool has_name(std::string_view name) const { return scope_.contains(name); }

  /// Lets nodes name `name` without there being a value for it.
  void ignore(json_view name) { scope_[name.string()].is_ignored = true; }

  /// The value that was defined for `name`.
  value_id resolve(json_view name) const {
    const auto found = scope_.find(name.string());
    if (found == scope_.end() || found->second.id == no_id) {
      name.fail("'", name.string(), "' is used before anything defines it");
    }
    return found->second.id;
  }

  /// Adds a graph input: a named value, or a literal that the export fixed.
  void add_input(json_view argument, std::string_view literal_name = {}) {
    const std::size_t before = origins_.size();
    for_each_name(argument, [&](json_view name) { define(name, value_kind::input); });
    if (origins_.size() == before) add_literal(argument, value_kind::input, literal_name);
  }

  /// Adds a graph output: a named value, or a literal.
  void add_output(json_view argument) {
    const std::size_t before = draft().outputs.size();
    for_each_name(argument, [&](json_view name) { builder_.output(resolve(name)); });
    if (draft().outputs.size() > before) return;
    builder_.output(add_literal(argument, value_kind::activation, "literal"));
  }

  /// Call it after the inputs, and before the outputs.
  void read_nodes() {
    for (const json_view call : fields_["nodes"].items()) read_node(call);
  }

  /// Adds a node that the file does not list.
  void add_node(node made, memory_effects effects) {
    builder_.add_node(std::move(made), std::move(effects));
  }

  /// Applies the rules for in-place operators, and hands over the graph.
  std::pair<graph, effect_summary> finish() { return builder_.finish(); }

 private:
  struct entry {
    origin from{};
    value_id id = no_id;
    bool is_ignored = false;
  };

  value_id add_literal(json_view argument, value_kind kind, std::string_view name) {
    return add(
        {.name = std::string(name), .bytes = 0, .kind = kind, .literal = literal_text(argument)},
        {});
  }

  void read_tensor_type(json_view meta, value& tensor) {
    tensor.dtype = dtype_of_code(meta["dtype"].integer());
    tensor.may_cross =
        meta["layout"].integer() == strided_layout;  // A plan has only dense tensors.
    shape& dims = tensor.shape.emplace();
    for (const json_view size : meta["sizes"].items()) {
      dims.push_back(context_->symbols.read(size, [&] {
        return detail::concat("dimension ", dims.size(), " of ", tensor.name.substr(0, 100));
      }));
    }
  }

  const operator_facts& facts_for(std::string_view target) {
    const auto [found, is_new] = context_->operators.try_emplace(target);
    if (is_new) found->second = facts_of(target);
    return found->second;
  }

  void read_node(json_view call) {
    const operator_facts& facts = facts_for(call["target"].string());
    node made{.op = std::string(facts.op), .family = facts.family};
    std::vector<value_id> destinations;
    std::vector<effect_summary> summaries;
    for (const json_view argument : call["inputs"].items()) {
      const attribute& read = read_argument(argument, made, summaries);
      if (!is_destination(argument, read, facts)) continue;
      destinations.append_range(read.values);
    }
    for_each_name(call["outputs"], [&](json_view name) {
      made.outputs.push_back(define(name, value_kind::activation));
    });
    describe(call, made);
    made.products = products_of(draft(), made);

    if (!facts.is_known) {
      const bool may_write = !context_->is_functional && facts.family != op_family::delegate;
      summaries.push_back(
          {.writes_inputs = may_write, .returns_views = may_write, .is_ordered = true});
      if (may_write) context_->distrusted.insert(facts.op);
    }
    effect_finder finder(draft(), made, facts);
    finder.add_destinations(destinations);
    for (const effect_summary& summary : summaries) finder.add_summary(summary);
    memory_effects effects = finder.result();
    effects.writes_are_assumed = !facts.is_known;
    effects.has_odd_strides = std::ranges::any_of(made.outputs, [this](value_id id) {
      return origins_[id].table == "tensor_values" && !is_contiguous(*origins_[id].meta);
    });
    made.pure = effects.writes.empty() && !effects.is_ordered && !made.outputs.empty() &&
                facts.family != op_family::assertion;
    add_node(std::move(made), std::move(effects));
  }

  const attribute& read_argument(json_view argument, node& call,
                                 std::vector<effect_summary>& summaries) {
    attribute& read =
        call.attributes.emplace_back(attribute{std::string(argument["name"].string())});
    const json_view given = argument["arg"];
    if (const json_view chosen = alternative(given); chosen.key() == "as_graph") {
      if (read.name.empty()) read.name = chosen["name"].string();
      auto [body, summary] = read_body(chosen["graph"], *context_);
      call.bodies.push_back(std::move(body));
      summaries.push_back(summary);
      return read;
    }
    for_each_name(given, [&](json_view name) {
      if (is_of_2023_ && !has_name(name.string())) {
        draft().values[define(name, value_kind::weight)].may_cross = true;
      }
      const auto found = scope_.find(name.string());
      if (found == scope_.end() || !found->second.is_ignored) read.values.push_back(resolve(name));
    });
    call.inputs.append_range(read.values);
    // A delegate's one literal is the whole lowered module, weights included.
    if (call.family != op_family::delegate && has_literals(given, read.values.size())) {
      read.text = literal_text(given);
    }
    return read;
  }

  bool is_destination(json_view argument, const attribute& read,
                      const operator_facts& facts) const {
    if (read.values.empty() || context_->is_functional || !facts.op.starts_with("aten."))
      return false;
    const auto kind = argument.find("kind");
    if (!kind) return read.name == "out";
    return kind->integer() == by_keyword && !is_listed(read.name, read_only_keywords);
  }

  void describe(json_view call, node& made) {
    if (const auto name = call.find("name")) {
      made.name = name->string();
    } else if (!made.outputs.empty()) {
      made.name = draft().values[made.outputs[0]].name;
    } else {
      made.name = detail::concat("node_", draft().nodes.size());
    }
    for (const json_view note : call.members_of("metadata")) {
      if (!note.is(json_kind::string)) continue;
      made.metadata.push_back({std::string(note.key()), std::string(note.string())});
      if (note.key() == note::module_stack) made.module = innermost_module(note.string());
    }
    if (made.op == "memory.alloc") made.metadata.push_back({std::string(note::allocates), "true"});
  }

  json_view fields_;
  program_context* context_;
  bool is_of_2023_;  // Then a call could name a stored tensor that is no input.
  in_place_builder builder_;
  std::unordered_map<std::string_view, entry> scope_;
  std::vector<origin> origins_;
};

}  // namespace fxgraph::pt2
