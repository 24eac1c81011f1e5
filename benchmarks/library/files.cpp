// The library on model files. The one unit here that compiles the readers.

#include <string>

#include <fxgraph/formats/load.hpp>
#include <fxgraph/formats/write_split.hpp>
#include <fxgraph/report/size.hpp>
#include <fxgraph/split/split.hpp>

#include "jobs.hpp"
#include "timing.hpp"

namespace {

using namespace fxgraph;

partition split_as(const model& loaded, const std::string& cut) {
  const std::string amount = cut.substr(cut.find('=') + 1);
  split_options options;
  if (cut.starts_with("--shards=")) {
    options.shards = std::stoul(amount);
  } else {
    options.budgets = {parse_bytes(amount)};
  }
  return split(loaded.select().graph, options);
}

}  // namespace

void bench::load_file(const arguments& given) {
  time_once([&] { return load_model(given.at(0)); });
}

void bench::size_file(const arguments& given) {
  time_once([&] {
    const model loaded = load_model(given.at(0));
    return measure_size({&loaded, 1}).tensors.size();
  });
}

void bench::split_file(const arguments& given) {
  const model loaded = load_model(given.at(0));
  time_once([&] { return split_as(loaded, given.at(1)); });
}

void bench::write_shards(const arguments& given) {
  time_once([&] {
    const model loaded = load_model(given.at(0));
    return write_split(loaded, loaded.select(), split_as(loaded, given.at(1)), given.at(2));
  });
}
