#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <fxgraph/core/graph.hpp>
#include <fxgraph/formats/io/byte_source.hpp>
#include <fxgraph/formats/io/output_file.hpp>
#include <fxgraph/split/partition.hpp>

namespace fxgraph {

/// A weight that a shard rewrites, and so takes and returns after its other inputs and outputs.
struct shard_state {
  value_id weight = no_id;
  std::string input{};  ///< The shard's names for its value, and for its next one.
  std::string output{};
};

/// What a format implements to write the shards of one graph. Several threads may each write one at
/// the same time.
class shard_writer {
 public:
  virtual ~shard_writer() = default;

  /// The end of a shard's file name, with its dot.
  virtual std::string_view extension() const = 0;

  /// Throws `input_error` with the reason if `part` would not load. Asked before anything is
  /// written.
  virtual void check(const graph& whole, const shard& part) const = 0;

  /// Writes `part` as a file that loads alone.
  virtual void write(const graph& whole, const shard& part, output_file& out) const = 0;

  /// Whether `part` keeps weights in a second file. If so, `write_apart` takes the place of
  /// `write`.
  virtual bool has_data_file(const graph&, const shard&) const { return false; }
  virtual void write_apart(const graph& whole, const shard& part, output_file& out,
                           std::string_view /*data_name*/, output_file& /*data*/) const {
    write(whole, part, out);
  }

  /// What a shard calls one of its inputs or outputs.
  virtual std::string port_name(const graph& whole, value_id id) const {
    return whole.values[id].name;
  }

  /// The tensor that crosses in place of a value which is not one.
  virtual std::optional<value> stand_in(value_id) const { return std::nullopt; }

  /// The entry point of every shard, in a format that names them.
  virtual std::string signature() const { return {}; }

  /// The weights that a shard rewrites.
  virtual std::vector<shard_state> states(const graph&, const shard&) const { return {}; }
  /// The raw elements that a state starts with.
  virtual byte_source first_value(const graph&, value_id) const { return {}; }

  /// The raw elements of the example for each input that is a tensor, if the file has examples.
  virtual std::vector<byte_source> example_inputs() const { return {}; }
};

}  // namespace fxgraph
