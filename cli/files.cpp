#include "files.hpp"

#include <charconv>
#include <cstdint>
#include <new>
#include <system_error>

#include <fxgraph/formats/load.hpp>

#include "terminal.hpp"

namespace fxgraph::cli {

model read_model_file(const std::filesystem::path& path, const read_options& options) try {
  return load_model(path, options);
} catch (const std::bad_alloc&) {
  throw error(path.string(), ": out of memory");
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

std::vector<std::string> paths_of(const model& loaded) {
  std::vector<std::string> paths;
  paths.reserve(loaded.files.size());
  for (const model_file& file : loaded.files) paths.push_back(file.source.name());
  return paths;
}

void print_notes(const method& source) {
  for (const std::string& note : source.notes) print_message("note: " + note);
}

option dim_option(std::vector<std::string>& dims) {
  return {"--dim", &dims, "NAME=VALUE", "The size to assume for a symbolic dimension"};
}

std::vector<option> graph_arguments::options_with(std::vector<option> others) {
  others.insert(others.begin(), {"file", &file, "FILE", "The model", true});
  others.push_back(dim_option(dims));
  others.push_back({"--method", &method, "NAME", "Which graph, if the file has several"});
  return others;
}

}  // namespace fxgraph::cli
