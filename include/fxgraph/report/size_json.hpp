#pragma once

#include <variant>
#include <vector>

#include <fxgraph/config/json.hpp>
#include <fxgraph/report/size_groups.hpp>

namespace fxgraph {
namespace detail {

/// In bytes, so a fraction for a dtype of less than one.
inline json element_size_json(dtype type) {
  const auto bits = bits_of(type);
  if (!bits) return {};
  return *bits % 8 == 0 ? json(*bits / 8) : json(*bits / 8.0);
}

inline json tensor_json(const tensor_size& tensor) {
  return {{"name", tensor.name},
          {"numel", json_or_null(tensor.elements)},
          {"dtype", dtype_json(tensor.dtype)},
          {"element_size", element_size_json(tensor.dtype)},
          {"shape", shape_json(tensor.shape)},
          {"num_bytes", json_or_null(tensor.bytes)},
          {"stored_bytes", json_or_null(tensor.stored_bytes)},
          {"nn_module_stack", json_or_null(tensor.module_stack)},
          {"aliases", tensor.aliases},
          {"module", tensor.module},
          {"named", !tensor.is_anonymous},
          {"methods", tensor.methods},
          {"delegate", tensor.delegate.empty() ? json() : json(tensor.delegate)},
          {"key", tensor.key.empty() ? json() : json(tensor.key)}};
}

inline json delegate_json(const delegate_size& blob) {
  json fields{
      {"name", blob.name},
      {"backend_id", blob.backend_id},
      {"num_bytes", blob.bytes},
      {"weight_bytes", blob.weight_bytes.unknown > 0 ? json() : json(blob.weight_bytes.bytes)}};
  for (const auto& [name, said] : blob.details) {
    fields[name] = std::visit([](const auto& held) { return json(held); }, said);
  }
  return fields;
}

inline json typed_name_json(const value& port) {
  return {
      {"name", port.name}, {"dtype", dtype_json(port.dtype)}, {"shape", shape_json(port.shape)}};
}

inline json method_json(const method_size& row) {
  return {{"name", row.name},
          {"inputs", json_list(row.inputs, typed_name_json)},
          {"outputs", json_list(row.outputs, typed_name_json)},
          {"backends", row.backends},
          {"planned_memory_bytes", json_or_null(row.planned_bytes)},
          {"weight_bytes", row.weight_bytes.unknown > 0 ? json() : json(row.weight_bytes.bytes)}};
}

inline json group_json(const size_group& group) {
  json fields{{"name", group.name},
              {"tensors", group.tensors},
              {"numel", group.elements.unknown > 0 ? json() : json(group.elements.bytes)},
              {"stored_bytes", group.stored_bytes.bytes},
              {"partial", group.stored_bytes.unknown > 0}};
  if (!group.groups.empty()) fields["groups"] = json_list(group.groups, group_json);
  return fields;
}

}  // namespace detail

/// A `size_report` as `fxgraph size --json` prints it.
inline json size_json(const size_report& report, const std::vector<size_group>& groups = {}) {
  json sections;
  for (const auto& [label, bytes] : report.sections) sections[label] = bytes;
  json fields{{"overview",
               {{"model_size", report.model_size},
                {"total_tensor_data_size", report.tensor_bytes.bytes},
                {"total_delegate_blob_data_size", report.delegate_bytes},
                {"serialization_metadata_size", report.metadata_bytes},
                {"partial", report.tensor_bytes.unknown > 0}}},
              {"sections", sections}};
  fields["tensor_data"] = json_list(report.tensors, detail::tensor_json);
  fields["delegate_blob_data"] = json_list(report.delegates, detail::delegate_json);
  fields["methods"] = json_list(report.methods, detail::method_json);
  fields["missing_keys"] = report.missing_keys;
  for (const stored_object& object : report.objects) {
    fields["objects"].push_back({{"name", object.name}, {"type", object.type}});
  }
  if (!groups.empty()) fields["groups"] = json_list(groups, detail::group_json);
  return fields;
}

/// What ExecuTorch's size tool writes for an ETRecord: `measure_method` of each graph, but for
/// those of an earlier stage.
inline json method_sizes_json(const model& loaded) {
  json list = json::array();
  for (const method& entry : loaded.methods) {
    if (entry.is_earlier_stage) continue;
    const size_report report = measure_method(loaded, entry);
    list.push_back({{"name", entry.name},
                    {"tensor_data", json_list(report.tensors, detail::tensor_json)},
                    {"delegate_blob_data", json_list(report.delegates, detail::delegate_json)},
                    {"overview",
                     {{"total_tensor_data_size", report.tensor_bytes.bytes},
                      {"total_delegate_blob_data_size", report.delegate_bytes}}}});
  }
  return list;
}

}  // namespace fxgraph
