#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fxgraph/core/builder.hpp>
#include <fxgraph/formats/executorch/delegate.hpp>
#include <fxgraph/formats/executorch/schema.hpp>
#include <fxgraph/formats/executorch/xnnpack_schema.hpp>
#include <fxgraph/formats/io/binary.hpp>

namespace fxgraph {
namespace xnnpack {

/// Reads one XNNGraph. `data` is the part of the blob that its constants' offsets count from.
class blob_reader {
 public:
  blob_reader(const flat::table& root, byte_source data)
      : root_(root),
        data_(std::move(data)),
        entries_(root.tables(slot::constants)),
        buffers_(root.tables(slot::buffers)) {}

  /// Call it once. Throws `input_error`.
  delegate_contents read() {
    const std::vector<flat::table> values = root_.tables(slot::values);
    for (const flat::table& entry : values) {
      if (tensors_.emplace(id_of(entry), tensor{plain(entry)}).second) continue;
      entry.fail("two values have the id ", id_of(entry));
    }
    for (const std::uint32_t id : externals(slot::inputs)) define(at(id), value_kind::input);
    for (const flat::table& entry : values) add_constants(entry);
    for (const flat::table& entry : root_.tables(slot::nodes)) add_node(entry);
    for (const std::uint32_t id : externals(slot::outputs)) builder_.output(use(at(id)));
    found_.body = builder_.build();
    found_.details["operators"] = static_cast<std::int64_t>(found_.body->nodes.size());
    return std::move(found_);
  }

 private:
  struct tensor {
    flat::table fields;
    value_id current = no_id;
    value_id scales = no_id;
  };

  static flat::table plain(const flat::table& entry) {
    const flat::table fields = entry.chosen(slot::content);
    return entry.choice(slot::content) == quantised_value ? fields[slot::plain_tensor] : fields;
  }

  static std::uint32_t id_of(const flat::table& entry) {
    return plain(entry).scalar<std::uint32_t>(slot::id);
  }

  tensor& at(std::uint32_t id) {
    const auto found = tensors_.find(id);
    if (found == tensors_.end()) root_.fail("no value has the id ", id);
    return found->second;
  }

  /// In the order of the call's arguments.
  std::vector<std::uint32_t> externals(flat::field list) {
    auto ids = root_.numbers<std::uint32_t>(list);
    std::ranges::stable_sort(ids, {}, [this](std::uint32_t id) {
      return at(id).fields.scalar<std::uint32_t>(slot::external_id);
    });
    return ids;
  }

  value_id add_value(value_kind kind, dtype type, shape dims) {
    return builder_.add_value({.name = detail::concat("value_", builder_.draft().values.size()),
                               .kind = kind,
                               .dtype = type,
                               .shape = std::move(dims)});
  }

  value_id define(tensor& target, value_kind kind) {
    return target.current =
               add_value(kind, dtype_of_code(target.fields.scalar<std::uint16_t>(slot::type)),
                         executorch::read_shape(target.fields, slot::dims, max_rank));
  }

  /// What a node of an unknown kind wrote has no writer here, so it enters as an input.
  value_id use(tensor& source) {
    return source.current == no_id ? define(source, value_kind::input) : source.current;
  }

  delegate_constant locate(std::uint32_t index, const flat::table& user) const {
    if (entries_.empty()) {
      const flat::table& buffer = executorch::item_at(buffers_, index, user, "constant");
      const byte_source bytes = buffer.bytes(slot::buffer_bytes);
      return {.data = bytes, .bytes = bytes.size()};
    }
    const flat::table& entry = executorch::item_at(entries_, index, user, "constant");
    const auto size = entry.scalar<std::uint64_t>(slot::size);
    if (size > max_bytes) entry.fail("its size is over 1 EiB");
    const std::string_view key = executorch::read_name(entry, slot::key);
    if (!key.empty()) return {.key = std::string(key), .bytes = size};
    return {.data = data_.slice(entry.scalar<std::uint64_t>(slot::offset), size, "a constant"),
            .bytes = size};
  }

  void add_constants(const flat::table& entry) {
    tensor& target = at(id_of(entry));
    if (const auto index = target.fields.scalar<std::uint32_t>(slot::constant); index > 0) {
      const value_id id = define(target, value_kind::input);
      delegate_constant& weight = found_.constants.emplace_back(locate(index, target.fields));
      weight.dtype = builder_.draft().values[id].dtype;
      weight.shape = builder_.draft().values[id].shape;
    }
    if (entry.choice(slot::content) == quantised_value) {
      add_scales(entry.chosen(slot::content), target);
    }
  }

  void add_scales(const flat::table& quantised, tensor& target) {
    const unsigned scheme = quantised.choice(slot::quantisation);
    if (scheme != per_channel && scheme != per_group) return;
    const flat::table fields = quantised.chosen(slot::quantisation);
    const auto index = fields.scalar<std::uint32_t>(scheme == per_group ? slot::group_scales
                                                                        : slot::channel_scales);
    if (index == 0) return;  // Older blobs have them among their tables.
    delegate_constant& scales = found_.constants.emplace_back(locate(index, fields));
    scales.dtype = scheme == per_group ? dtype::bfloat16 : dtype::float32;
    scales.shape = shape{dim(*scales.bytes / (*bits_of(scales.dtype) / 8))};
    target.scales = add_value(value_kind::input, scales.dtype, *scales.shape);
  }

  void add_node(const flat::table& entry) {
    const unsigned code = entry.choice(slot::call);
    node made{.name = detail::concat("node_", builder_.draft().nodes.size())};
    if (code == 0 || code > node_kinds.size()) {
      made.op = detail::concat("xnnpack::node_kind_", code);
    } else {
      connect(entry.chosen(slot::call), node_kinds[code - 1], made);
    }
    builder_.add_node(std::move(made));
  }

  /// Filters are [out, height, width, in], and depthwise ones [1, height, width, out].
  static std::vector<dot_products> products_of(const flat::table& fields, const node_kind& kind) {
    if (kind.family == op_family::matmul) return {{.along = 0}};
    if (kind.name == "Conv2d") return {{.along = 1, .first = 1}};
    if (kind.name == "DepthwiseConv2d") return {{.along = 1, .first = 0, .last = 2}};
    if (kind.name == "ConvTranspose2d" && fields.scalar<std::uint32_t>(slot::groups) == 1) {
      return {{.along = 1, .first = 0, .last = 2, .per_input = 0}};
    }
    return {};
  }

  void connect(const flat::table& fields, const node_kind& kind, node& made) {
    made.op = detail::concat("xnnpack::", kind.name);
    made.family = kind.family;
    made.pure = true;
    made.products = products_of(fields, kind);
    const auto id_in = [&](unsigned position) {
      return fields.scalar<std::uint32_t>({position, "the id of a node's value"});
    };
    // The table of a concatenation has four slots, however many of them its name says are in use.
    const bool is_join = kind.name.starts_with("Concatenate");
    const unsigned count =
        is_join ? std::min(static_cast<unsigned>(kind.name.back() - '0'), kind.inputs)
                : kind.inputs;
    std::vector<value_id> scales;
    for (unsigned i = 0; i < count + (kind.late_input > 0 ? 1 : 0); ++i) {
      const std::uint32_t id = id_in(i < count ? kind.first_input + i : kind.late_input);
      if (id == UINT32_MAX) continue;  // An absent bias or mask.
      made.inputs.push_back(use(at(id)));
      if (at(id).scales != no_id) scales.push_back(at(id).scales);
    }
    made.inputs.append_range(scales);
    for (unsigned i = 0; i < kind.outputs; ++i) {
      tensor& result = at(id_in(kind.first_input + kind.inputs + i));
      made.outputs.push_back(define(result, value_kind::activation));
    }
  }

  flat::table root_;
  byte_source data_;
  std::vector<flat::table> entries_;
  std::vector<flat::table> buffers_;
  std::map<std::uint32_t, tensor> tensors_;
  graph_builder builder_;
  delegate_contents found_;
};

}  // namespace xnnpack

/// Finds the operators and weights of an XNNPACK delegate. A later version's blob stays opaque.
struct xnnpack_deserializer {
  static constexpr std::string_view key = "XnnpackBackend";

  static delegate_contents read(const byte_source& blob) {
    byte_source tables = blob;
    byte_source data = blob.slice(0, 0, "");
    if (flat::has_identifier(blob.bytes(), "XH00")) {
      binary_reader header(blob.bytes(), "the blob's header");
      header.take(10);  // Four zeros, the identifier and the header's length.
      const auto table_start = header.read<std::uint32_t>();
      tables = blob.slice(table_start, header.read<std::uint32_t>(), "the graph");
      const auto data_start = header.read<std::uint32_t>();
      const auto data_size = header.read<std::uint64_t>();
      if (data_size > 0) data = blob.slice(data_start, data_size, "the constant data");
    }
    if (!flat::has_identifier(tables.bytes(), "XN00") &&
        !flat::has_identifier(tables.bytes(), "XN01")) {
      return {};
    }
    flat::buffer buffer(tables);
    return xnnpack::blob_reader(buffer.root(), data).read();
  }
};

/// The built-in deserializers. Add your own with `builtin_delegates{}.with(...)`.
using builtin_delegates = registry<xnnpack_deserializer>;

}  // namespace fxgraph
