#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <fxgraph/formats/io/output_folder.hpp>
#include <fxgraph/formats/model.hpp>
#include <fxgraph/formats/onnx/tensor_parser.hpp>

namespace fxgraph::onnx {

/// Gives each tensor its storage, opens the files of external data, and labels every byte.
class storage_mapper {
  using path = std::filesystem::path;

 public:
  /// `loaded` must hold the ONNX file, and no storages yet.
  storage_mapper(model_proto& source, model& loaded)
      : source_(&source), model_(&loaded), main_(loaded.files.front().source) {}

  /// Throws `input_error` for external data that is missing, short or outside the folder.
  void map() {
    for (tensor_proto& tensor : source_->tensors) {
      if (!tensor.external) {
        add_inline(tensor);
      } else {
        within("tensor '" + tensor.name + "'", [&] { locate(tensor); });
      }
    }
    add_external();
    byte_map& main_map = model_->files.front().map;
    for (const std::string_view training : source_->training_info) {
      main_map.add("training_info", offset_in(main_.bytes(), training), training.size());
    }
    main_map.tile(main_.size(), section::graph);
    for (std::size_t i = 1; i < model_->files.size(); ++i) {
      model_->files[i].map.tile(model_->files[i].source.size(), section::unreferenced);
    }
  }

 private:
  struct placed {
    std::size_t file;
    std::uint64_t start;
    std::uint64_t end;
    tensor_proto* tensor;
  };

  void add_inline(tensor_proto& tensor) {
    byte_count disk_bytes = 0;
    std::optional<byte_source> raw;
    for (const std::string_view run : tensor.data) {
      const std::uint64_t start = offset_in(main_.bytes(), run);
      model_->files.front().map.add(section::tensors, start, run.size());
      disk_bytes += run.size();
      if (tensor.is_raw) raw = main_.slice(start, run.size(), "a tensor");
    }
    tensor.storage = {model_->storages.size(), tensor.bytes.value_or(disk_bytes)};
    model_->storages.push_back({disk_bytes, raw});
  }

  void locate(tensor_proto& tensor) {
    const external_place& place = *tensor.external;
    const std::size_t file = open(place.location);
    const auto length = place.length ? place.length : tensor.bytes;
    if (!length) throw input_error("the length of its external data is unknown");
    if (tensor.bytes.value_or(*length) != *length) {
      throw input_error("its shape needs ", *tensor.bytes, " bytes, and it has ", *length, " in ",
                        place.location);
    }
    const byte_source data =
        model_->files[file].source.slice(place.offset, *length, "its data in " + place.location);
    if (tensor.known.foldable_count() > 0) decode_elements(tensor.known, data.copy());
    external_.push_back({file, place.offset, place.offset + *length, &tensor});
  }

  std::size_t open(const std::string& location) {
    if (const auto known = file_named_.find(location); known != file_named_.end()) {
      return known->second;
    }
    const path found = find(location);
    const auto [entry, is_new] =
        file_at_.try_emplace(std::filesystem::canonical(found), model_->files.size());
    if (is_new) model_->files.push_back({byte_source::open(found)});
    return file_named_[location] = entry->second;
  }

  /// A download cache makes both files links into one other folder, so the data may be a link to
  /// anywhere in the folder that really holds the model.
  path find(const std::string& location) const try {
    if (main_.file() == nullptr) throw input_error("a model in memory cannot have external data");
    const path folder = path(main_.name()).parent_path();
    const auto refuse = [&] {
      throw input_error("its external data '", location, "' leaves the model's folder");
    };
    if (!stays_inside(folder, location)) refuse();
    if (!std::filesystem::exists(folder / location)) {
      throw input_error("its external data is missing: there is no ", (folder / location).string());
    }
    const path target = std::filesystem::canonical(folder / location);
    const auto holds_target = [&](const path& home) {
      return std::ranges::mismatch(home, target).in1 == home.end();
    };
    const path real_model = std::filesystem::canonical(main_.name());
    if (target == real_model) throw input_error("its external data is the model itself");
    if (!holds_target(std::filesystem::canonical(folder / ".")) &&
        !holds_target(real_model.parent_path())) {
      refuse();
    }
    return folder / location;
  } catch (const std::filesystem::filesystem_error& cause) {
    throw input_error("its external data '", location, "': ", cause.code().message());
  }

  /// Tensors whose ranges overlap share one storage.
  void add_external() {
    std::ranges::sort(external_, {},
                      [](const placed& p) { return std::tuple(p.file, p.start, p.end); });
    std::vector<std::uint64_t> labelled_to(model_->files.size());
    for (auto first = external_.begin(); first != external_.end();) {
      auto last = first + 1;
      std::uint64_t end = first->end;
      for (; last != external_.end() && last->file == first->file && last->start < end; ++last) {
        end = std::max(end, last->end);
      }
      const byte_count size = end - first->start;
      for (auto member = first; member != last; ++member) {
        member->tensor->storage = {model_->storages.size(), size, member->start - first->start};
      }
      model_file& file = model_->files[first->file];
      model_->storages.push_back({size, file.source.slice(first->start, size, "a tensor")});
      label(file.map, std::exchange(labelled_to[first->file], end), first->start, size);
      first = last;
    }
  }

  /// A gap is padding if aligning the tensor after it, to 64 KiB at most, explains it.
  static void label(byte_map& map, std::uint64_t gap, std::uint64_t start, byte_count size) {
    const std::uint64_t alignment = std::min<std::uint64_t>(start & (~start + 1), 64_KiB);
    if (start - gap < alignment) map.add(section::padding, gap, start - gap);
    map.add(section::tensors, start, size);
  }

  model_proto* source_;
  model* model_;
  byte_source main_;
  std::map<std::string, std::size_t> file_named_;
  std::map<path, std::size_t> file_at_;
  std::vector<placed> external_;
};

}  // namespace fxgraph::onnx
