#include "files.hpp"

#include <charconv>
#include <cstdint>
#include <system_error>

#include <fxgraph/formats/load.hpp>

namespace fxgraph::cli {

model read_model_file(const std::filesystem::path& path, const read_options& options) {
  return load_model(path, options);
}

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
  return read_model_file(path, options);
}

std::vector<model> open_models(const std::vector<std::string>& paths,
                               const std::vector<std::string>& dims) {
  std::vector<model> models;
  models.reserve(paths.size());
  for (const std::string& path : paths)
    models.push_back(models.empty() ? open_model(path, dims) : open_model(path));
  return models;
}

std::vector<option> graph_arguments::options_with(std::vector<option> others) {
  others.insert(others.begin(), {"file", &file, "FILE", "The model", true});
  others.push_back({"--dim", &dims, "NAME=VALUE", "The size to assume for a symbolic dimension"});
  others.push_back({"--method", &method, "NAME", "Which graph, if the file has several"});
  return others;
}

}  // namespace fxgraph::cli
