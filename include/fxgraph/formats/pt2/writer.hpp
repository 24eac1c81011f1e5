#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fxgraph/formats/pt2/shard_program.hpp>
#include <fxgraph/formats/torch_save/elements.hpp>
#include <fxgraph/formats/zip/writer.hpp>

namespace fxgraph::pt2 {

/// Writes shards as archives that torch 2.9 and later load.
class writer final : public shard_writer {
 public:
  /// `examples` names the entry of `file` with the example inputs, which need not exist.
  writer(std::shared_ptr<const program> source, std::string_view byte_order, byte_source file,
         std::string examples)
      : source_(std::move(source)),
        byte_order_(byte_order),
        file_(std::move(file)),
        examples_(std::move(examples)) {}

  std::string_view extension() const override { return ".pt2"; }

  std::string port_name(const graph&, value_id id) const override {
    return std::string(source_->origins[id].name);
  }

  std::optional<value> stand_in(value_id id) const override {
    const auto found = source_->carriers.find(id);
    if (found == source_->carriers.end()) return std::nullopt;
    const size_carrier& carrier = found->second;
    return value{
        .name = carrier.name, .dtype = size_carrier::element, .shape = shape{carrier.size, 0}};
  }

  void check(const graph& whole, const shard& part) const override {
    constexpr int loadable_schema = 8;
    if (const auto major = source_->schema_major(); major != loadable_schema) {
      throw input_error("its schema version ", major, " is too ",
                        major < loadable_schema
                            ? "old to give shards that torch loads; export it again with torch "
                              "2.6 or later"
                            : "new for this fxgraph to write; it knows version 8");
    }
    for (const value_id id : part.weights) {
      const std::string& obstacle = source_->weights.at(id).stored->obstacle;
      if (!obstacle.empty()) throw input_error("weight '", whole.values[id].name, "' ", obstacle);
    }
  }

  std::vector<shard_state> states(const graph& whole, const shard& part) const override {
    std::vector<shard_state> list;
    for (const carried_buffer& state : carried_buffers(*source_, whole, part)) {
      list.push_back({state.buffer, port_name(whole, state.buffer), port_name(whole, state.next)});
    }
    return list;
  }

  byte_source first_value(const graph& whole, value_id state) const override {
    const value& buffer = whole.values[state];
    return source_->weights.at(state).stored->blob.unpacked().slice(buffer.storage->offset,
                                                                    *buffer.bytes, buffer.name);
  }

  std::vector<byte_source> example_inputs() const override {
    const zip::archive files(file_);
    const zip::entry* saved = files.find(examples_);
    if (saved == nullptr || saved->size == 0) return {};
    zip::inflater inflater(file_);
    return within("its example inputs", [&] {
      return torch_save::elements_in(inflater.unpack(files.open(*saved)), inflater);
    });
  }

  void write(const graph& whole, const shard& part, output_file& out) const override {
    zip::writer archive(out);
    archive.add("shard/archive_format", "pt2");
    archive.add("shard/archive_version", "0");
    archive.add("shard/.data/version", "6\n");
    archive.add("shard/byteorder", byte_order_);
    archive.add("shard/data/sample_inputs/model.pt", "");
    shard_program code(*source_, whole, part);
    write_payloads(whole, code.stored_weights(), false, archive);
    write_payloads(whole, code.stored_weights(), true, archive);
    archive.add("shard/models/model.json", code.text());
    archive.finish();
  }

 private:
  void write_payloads(const graph& whole, const std::vector<value_id>& weights, bool constants,
                      zip::writer& archive) const {
    const std::string kind = constants ? "constants" : "weights";
    const std::string folder = "shard/data/" + kind + "/";
    json_items config;
    std::set<std::string_view> written;
    for (const value_id id : weights) {
      const payload& stored = *source_->weights.at(id).stored;
      if (stored.is_constant != constants) continue;
      config.add(whole.values[id].name, stored.config);
      if (written.insert(stored.file_name).second)
        archive.add(folder + stored.file_name, stored.blob);
    }
    archive.add(folder + "model_" + kind + "_config.json", "{\"config\": " + config.object() + "}");
  }

  std::shared_ptr<const program> source_;
  std::string byte_order_;
  byte_source file_;
  std::string examples_;
};

}  // namespace fxgraph::pt2
