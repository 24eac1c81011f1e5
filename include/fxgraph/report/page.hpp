#pragma once

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include <fxgraph/report/diff_text.hpp>
#include <fxgraph/report/operators_text.hpp>
#include <fxgraph/report/page_tensors.hpp>
#include <fxgraph/report/size_json.hpp>

// The data of the page that `fxgraph report` writes.

namespace fxgraph {
namespace detail {

/// Without its folder, since a page is made to be passed on.
inline std::string file_name_of(const model& loaded) {
  return std::filesystem::path(loaded.path()).filename().string();
}

/// One list for each field, which takes a fraction of the room of one object for each tensor.
inline json tensor_columns(const std::vector<tensor_size>& rows) {
  json columns;
  const auto add = [&](const char* field, auto read) { columns[field] = json_list(rows, read); };
  add("name", [](const tensor_size& row) { return row.name; });
  add("aliases", [](const tensor_size& row) { return row.aliases; });
  add("module", [](const tensor_size& row) { return row.module; });
  add("dtype", [](const tensor_size& row) { return name_of(row.dtype); });
  add("shape", [](const tensor_size& row) { return shape_json(row.shape); });
  add("numel", [](const tensor_size& row) { return json_or_null(row.elements); });
  add("num_bytes", [](const tensor_size& row) { return json_or_null(row.bytes); });
  add("stored_bytes", [](const tensor_size& row) { return json_or_null(row.stored_bytes); });
  add("delegate", [](const tensor_size& row) { return row.delegate; });
  return columns;
}

}  // namespace detail

/// What the page of `fxgraph report` shows of any model: the results of `size` and `ops`. `readers`
/// is the result of `reading_operators`. O(n).
inline json page_json(const model& loaded, model_version measured,
                      const std::vector<std::string>& readers) {
  const std::vector<tensor_size> tensors = std::exchange(measured.sizes.tensors, {});
  json fields = size_json(measured.sizes);
  fields["file"] = detail::file_name_of(loaded);
  fields["format"] = loaded.format;
  fields["operators"] = json_list(measured.operators, operator_json);
  fields["tensor_data"] = detail::tensor_columns(tensors);
  fields["tensor_data"]["op"] = readers;
  return fields;
}

/// The report page's field "diff": how the model changed since `earlier`.
inline json page_diff_json(const model& earlier, const diff_report& changes) {
  json fields = diff_json(changes);
  fields["file"] = detail::file_name_of(earlier);
  return fields;
}

/// JSON that is safe inside an HTML `script` element: it is ASCII, and holds no `<`.
inline std::string script_text(const json& document) {
  std::string safe;
  for (const char c : json_text(document, -1)) {
    if (c == '<') {
      safe += "\\u003c";
    } else {
      safe += c;
    }
  }
  return safe;
}

}  // namespace fxgraph
