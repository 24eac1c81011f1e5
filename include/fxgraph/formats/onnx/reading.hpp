#pragma once

#include <map>

#include <fxgraph/formats/onnx/dimensions.hpp>

namespace fxgraph::onnx {

/// What the graphs of one file share while they are read.
class reading {
 public:
  reading(const model_proto& source, const read_options& options, byte_count file_size)
      : model(source), dimensions(options), allowance_(256_MiB + 64 * file_size) {}

  const model_proto& model;
  dimension_table dimensions;
  std::map<tensor_index, facts> unpacked;  ///< What packed weights hold.

  /// A file states a module, a symbol or a shape once, and any number of values get a copy. Throws
  /// `input_error` when the copies pass all proportion.
  void charge(byte_count bytes) {
    if (bytes > allowance_) {
      throw input_error("the names and shapes unfold to over 64 times the file's size");
    }
    allowance_ -= bytes;
  }

  void charge(const value& made) {
    charge(made.name.size());
    if (!made.shape) return;
    for (const dim& size : *made.shape) charge(sizeof(dim) + size.symbol.size());
  }

 private:
  byte_count allowance_;
};

}  // namespace fxgraph::onnx
