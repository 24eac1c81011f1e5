#include "support/files.hpp"

#include <utility>

#include <fxgraph/formats/load.hpp>

namespace support {

fxgraph::model load(const std::filesystem::path& path, const fxgraph::read_options& options) {
  return fxgraph::load_model(path, options);
}

fxgraph::model load_bytes(std::string bytes) {
  return fxgraph::read_model(fxgraph::byte_source::own("memory", std::move(bytes)), {},
                             fxgraph::builtin_formats{});
}

}  // namespace support
