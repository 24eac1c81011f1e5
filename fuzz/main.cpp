// The entry points that libFuzzer calls. One program holds every target, so that the readers are
// compiled once; --target=NAME chooses.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <string>

#include "mutate.hpp"
#include "support/files.hpp"
#include "targets.hpp"

namespace {
const fuzz::target* chosen = nullptr;
}

std::filesystem::path fuzz::scratch_file(std::string_view name) {
  static const support::scratch_folder folder;
  std::filesystem::remove(folder / name);
  return folder / name;
}

extern "C" int LLVMFuzzerInitialize(const int* count, char*** words) {
  const std::span arguments(*words, static_cast<std::size_t>(*count));
  std::string names;
  for (const auto group : {fuzz::model_targets(), fuzz::text_targets()}) {
    for (const fuzz::target& each : group) {
      const std::string flag = "--target=" + std::string(each.name);
      if (std::ranges::find(arguments, flag) != arguments.end()) chosen = &each;
      names.append(" ").append(each.name);
    }
  }
  if (chosen != nullptr) return 0;
  std::cerr << "Give --target=NAME, with one of:" << names << '\n';
  std::exit(2);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  // Files that the input names are looked for beside it.
  static const std::string path = support::fixture("input").string();
  fuzz::allowing_refusal(
      [&] { chosen->run(fxgraph::byte_source::own(path, std::string(data, data + size))); });
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t most, unsigned seed) {
  fuzz::dice dice(seed);
  const std::string changed = fuzz::mutate(std::string(data, data + size), dice);
  return static_cast<std::size_t>(
      std::copy_n(changed.begin(), std::min(changed.size(), most), data) - data);
}
