#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fxgraph/formats/tflite/format.hpp>
#include <fxgraph/plan/port_types.hpp>

namespace fxgraph::detail {

/// How a converted shard is called.
struct converted_signature {
  std::string key;
  std::vector<port> inputs;  ///< In natural order: args_2 comes before args_10.
  std::vector<port> outputs;
};

/// A key that sorts names by the number that they end in.
inline std::pair<std::size_t, std::string_view> natural_rank(const port& end) {
  std::string_view digits = end.name;
  digits.remove_prefix(digits.find_last_not_of("0123456789") + 1);
  if (digits.empty()) throw input_error("the name '", end.name, "' does not end in its position");
  digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size()));
  return {digits.size(), digits};
}

inline std::vector<port> natural_ports(const flat::table& signature, flat::field slot,
                                       const graph& whole) {
  std::vector<port> ports;
  for (const flat::table& end : signature.tables(slot)) {
    const value& tensor = whole.values.at(end.scalar<std::uint32_t>(tflite::slot::port_tensor));
    ports.push_back(
        {std::string(end.string(tflite::slot::port_name)), 0, tensor.dtype, tensor.shape});
    natural_rank(ports.back());
  }
  std::ranges::sort(ports, {}, natural_rank);
  const auto twin = std::ranges::adjacent_find(ports, {}, natural_rank);
  if (twin == ports.end()) return ports;
  throw input_error("'", twin[0].name, "' and '", twin[1].name, "' claim the same position");
}

/// Throws `input_error` unless the file is TFLite, under 2 GB, with one signature.
inline converted_signature signature_in(const byte_source& file) {
  if (file.size() >= 2'000'000'000) throw input_error("it is 2 GB or more; lower the budget");
  if (!tflite_format::recognises(file)) throw input_error("it is not a TFLite file");
  const model loaded = tflite_format::read(file, {});
  const tflite::contents tables(file);
  const auto signatures = tables.root.tables(tflite::slot::signatures);
  if (signatures.size() != 1) throw input_error("it has ", signatures.size(), " signatures, not 1");
  const graph& whole = loaded.methods.front().graph;
  return {std::string(signatures[0].string(tflite::slot::signature_key)),
          natural_ports(signatures[0], tflite::slot::signature_inputs, whole),
          natural_ports(signatures[0], tflite::slot::signature_outputs, whole)};
}

/// Gives `ports` the names of `converted`. Throws `input_error` if their counts or types differ.
inline void rename_ports(std::vector<port>& ports, const std::vector<port>& converted,
                         std::string_view role) {
  if (ports.size() != converted.size()) {
    throw input_error("it has ", converted.size(), " ", role, " in place of ", ports.size());
  }
  for (std::size_t i = 0; i < ports.size(); ++i) {
    if (!types_agree(ports[i], converted[i])) {
      throw input_error("its '", converted[i].name, "' is ", format_type(converted[i]),
                        ", but the source's '", ports[i].name, "' is ", format_type(ports[i]));
    }
    ports[i].name = converted[i].name;
  }
}

}  // namespace fxgraph::detail
