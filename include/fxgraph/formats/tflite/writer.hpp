#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <fxgraph/formats/model.hpp>
#include <fxgraph/formats/tflite/shard_tables.hpp>
#include <fxgraph/formats/zip/archive.hpp>
#include <fxgraph/formats/zip/writer.hpp>

namespace fxgraph::tflite {

/// What the writers of one file's methods share.
struct origin {
  byte_source source{};
  std::optional<zip::archive> appended{};
  std::string obstacle{};  ///< Why no shard of this file would run, if so.
};

/// Writes the shards of one subgraph, each with one signature.
class writer final : public shard_writer {
 public:
  writer(std::shared_ptr<const origin> file, std::uint32_t subgraph)
      : file_(std::move(file)), subgraph_(subgraph) {}

  std::string_view extension() const override { return ".tflite"; }
  std::string signature() const override { return std::string(shard_signature); }

  void check(const graph& whole, const shard& part) const override {
    if (!file_->obstacle.empty()) throw input_error(file_->obstacle);
    for (const value_id id : part.weights) {
      const value& weight = whole.values[id];
      if (weight.storage || weight.bytes == 0U) continue;
      throw input_error("output '", weight.name,
                        "' is a variable, which no operator gives as a result");
    }
    tables_size(whole, part);
  }

  void write(const graph& whole, const shard& part, output_file& out) const override {
    const shard_tables tables(file_->source, subgraph_, whole, part, tables_size(whole, part));
    out.write(tables.bytes());
    for (const payload& data : tables.payloads()) {
      std::string lead(tables.bytes().size() + data.distance - out.size() - sizeof(std::uint32_t),
                       '\0');
      append_fields<std::uint32_t>(lead, data.bytes.size());
      out.write(lead);
      out.copy(data.bytes);
    }
    // Vocabularies and labels belong where the model's inputs enter and its outputs leave.
    if (file_->appended &&
        (std::ranges::find_first_of(part.inputs, whole.inputs) != part.inputs.end() ||
         std::ranges::find_first_of(part.outputs, whole.outputs) != part.outputs.end())) {
      append_files(*file_->appended, out);
    }
  }

 private:
  std::uint64_t tables_size(const graph& whole, const shard& part) const {
    return shard_tables(file_->source, subgraph_, whole, part, 0).bytes().size();
  }

  static void append_files(const zip::archive& files, output_file& out) {
    if (files.entries().empty()) return;
    zip::writer archive(out);
    for (const zip::entry& file : files.entries()) archive.add(file.name, files.open(file));
    archive.finish();
  }

  std::shared_ptr<const origin> file_;
  std::uint32_t subgraph_;
};

}  // namespace fxgraph::tflite
