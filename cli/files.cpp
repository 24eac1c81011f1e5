#include "files.hpp"

#include <charconv>
#include <cstdint>
#include <system_error>

#include <fxgraph/formats/load.hpp>
#include <fxgraph/formats/safetensors/split.hpp>
#include <fxgraph/formats/write_split.hpp>
#include <fxgraph/report/table.hpp>

#include "terminal.hpp"

namespace fxgraph::cli {

model open_model(const std::string& path, const std::vector<std::string>& dims) {
  read_options options;
  for (const std::string& text : dims) {
    const auto equals = text.rfind('=');
    const char* end = text.data() + text.size();
    std::uint64_t size = 0;
    const auto parsed = std::from_chars(text.data() + (equals + 1), end, size);
    if (equals == std::string::npos || parsed.ec != std::errc() || parsed.ptr != end) {
      throw input_error("--dim ", text, ": expected NAME=VALUE, such as batch=4");
    }
    options.dims[text.substr(0, equals)] = size;
  }
  return load_model(path, options);
}

std::vector<option> graph_arguments::options_with(std::vector<option> others) {
  others.insert(others.begin(), {"file", &file, "FILE", "The model", true});
  others.push_back({"--dim", &dims, "NAME=VALUE", "The size to assume for a symbolic dimension"});
  others.push_back({"--method", &method, "NAME", "Which graph, if the file has several"});
  return others;
}

plan publish(const model& loaded, const method& source, const partition& parts,
             const std::string& folder) {
  if (folder.empty()) return about(loaded, [&] { return plan_for(source, parts); });
  plan steps;
  {
    progress_bar bar;
    steps = write_split(loaded, source, parts, folder,
                        [&](byte_count done, byte_count total) { bar.update(done, total); });
  }
  print_message(detail::concat("wrote plan.json and ", parts.size(),
                               parts.size() == 1 ? " shard to " : " shards to ", folder));
  return steps;
}

std::string split_checkpoint(const model& loaded, const method& source,
                             const split_options& options, const std::string& folder,
                             bool as_json) {
  const partition parts = about(loaded, [&] { return safetensors::pack(source, options); });
  if (!folder.empty()) {
    {
      progress_bar bar;
      safetensors::write_parts(loaded, source, parts, folder,
                               [&](byte_count done, byte_count total) { bar.update(done, total); });
    }
    print_message(detail::concat("wrote ", safetensors::index_name, " and ",
                                 counted(parts.size(), "part"), " to ", folder));
  }
  if (as_json) return json_text(safetensors::index_json(source.graph, parts));
  table rows{
      {{"Part"}, {"Tensors", align::right}, {"Weights", align::right}, {"Budget", align::right}}};
  const auto names = safetensors::part_names(parts.size());
  for (std::size_t i = 0; i < parts.size(); ++i) {
    rows.rows.push_back({names[i], format_count(parts[i].weights.size()),
                         format_bytes(parts[i].weight_bytes), format_bytes(parts[i].budget)});
  }
  return table_text(rows);
}

}  // namespace fxgraph::cli
