#include "files.hpp"

#include <charconv>
#include <cstdint>
#include <system_error>

#include <fxgraph/formats/load.hpp>
#include <fxgraph/formats/write_split.hpp>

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

}  // namespace fxgraph::cli
