#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include <fxgraph/core/graph_view.hpp>
#include <fxgraph/formats/model.hpp>

namespace fxgraph {

/// A weight that repeats another.
struct duplicate {
  std::string name{};
  std::string of{};  ///< The earlier weight that it repeats.
  byte_count bytes = 0;
  bool transposed = false;

  void fields(auto&& field) const {
    field("name", name), field("of", of), field("bytes", bytes), field("transposed", transposed);
  }
};

/// The result of `duplicate_weights`.
struct duplicate_report {
  byte_count copy_bytes = 0;
  byte_count transposed_bytes = 0;
  std::vector<duplicate> duplicates{};
  std::vector<std::string> unread{};  ///< Weights that the file does not hold as plain elements.

  void fields(auto&& field) const {
    field("copy_bytes", copy_bytes), field("transposed_bytes", transposed_bytes);
    field("duplicates", duplicates), field("unread", unread);
  }
};

namespace detail {

/// The elements of a matrix, row by row.
struct stored_matrix {
  std::string_view bytes;
  std::size_t rows;
  std::size_t columns;

  std::string_view at(std::size_t row, std::size_t column) const {
    const std::size_t width = bytes.size() / (rows * columns);
    return bytes.substr((row * columns + column) * width, width);
  }

  /// Equal for a matrix and its transpose, and seldom for others: each element is mixed with its
  /// two indices in a way that does not tell which is which.
  std::uint64_t symmetric_hash() const {
    std::uint64_t hash = 0;
    for (std::size_t i = 0; i < rows; ++i) {
      for (std::size_t j = 0; j < columns; ++j) {
        hash += std::hash<std::string_view>()(at(i, j)) * (2 * (std::max(i, j) << 20 ^ i * j) + 1);
      }
    }
    return hash;
  }

  bool is_transpose_of(const stored_matrix& other) const {
    if (rows != other.columns || columns != other.rows) return false;
    for (std::size_t i = 0; i < rows; ++i) {
      for (std::size_t j = 0; j < columns; ++j) {
        if (at(i, j) != other.at(j, i)) return false;
      }
    }
    return true;
  }
};

}  // namespace detail

/// An analyzer that finds the storages that repeat an earlier one, byte for byte or as the
/// transpose of a matrix. Unlike the other analyzers it reads weights: each that has the size of
/// another. The model must outlive it, and the graph must be one of the model's.
class duplicate_weights {
 public:
  static constexpr std::string_view key = "duplicate_weights";
  static constexpr std::string_view summary = "Weights stored twice; it reads them";

  explicit duplicate_weights(const model& loaded) : model_(&loaded) {}

  void on_graph(const graph_view<graph>& view) {
    collect(view.base());
    for (const auto& [size, weights] : by_size_) {
      if (size > 0 && weights.size() > 1) find_transposes(find_copies(weights));
    }
    std::ranges::stable_sort(report_.duplicates, std::greater(), &duplicate::bytes);
  }
  const duplicate_report& result() const { return report_; }

 private:
  using weight_list = std::vector<const value*>;

  std::string_view bytes_of(const value* weight) const {
    return model_->storages[weight->storage->id].raw->bytes();
  }

  void collect(const graph& source) {
    for (const value& weight : source.values) {
      if (weight.kind != value_kind::weight) continue;
      if (weight.storage && !seen_.insert(weight.storage->id).second) continue;
      if (weight.storage && model_->storages.at(weight.storage->id).raw) {
        by_size_[bytes_of(&weight).size()].push_back(&weight);
      } else {
        report_.unread.push_back(weight.name);
      }
    }
    for (const node& call : source.nodes) {
      for (const graph& body : call.bodies) collect(body);
    }
  }

  /// Returns the weights that are not copies.
  weight_list find_copies(const weight_list& weights) {
    std::unordered_map<std::string_view, const value*> first_with;
    weight_list originals;
    for (const value* weight : weights) {
      const auto [first, is_new] = first_with.try_emplace(bytes_of(weight), weight);
      is_new ? originals.push_back(weight) : add(weight, first->second, false);
    }
    return originals;
  }

  std::optional<detail::stored_matrix> as_matrix(const value* weight) const {
    const bool has_whole_bytes = bits_of(weight->dtype).value_or(1) % 8 == 0;
    if (!has_whole_bytes || !weight->shape || weight->shape->size() != 2 ||
        tensor_bytes(weight->dtype, *weight->shape) != bytes_of(weight).size()) {
      return std::nullopt;
    }
    return {{bytes_of(weight), *weight->shape->front().size, *weight->shape->back().size}};
  }

  void find_transposes(const weight_list& weights) {
    std::set<std::size_t> row_counts;
    for (const value* weight : weights) {
      if (const auto matrix = as_matrix(weight)) row_counts.insert(matrix->rows);
    }
    std::unordered_map<std::uint64_t, weight_list> alike;
    for (const value* weight : weights) {
      const auto matrix = as_matrix(weight);
      if (!matrix || !row_counts.contains(matrix->columns)) continue;
      weight_list& earlier = alike[matrix->symmetric_hash()];
      const auto original = std::ranges::find_if(
          earlier, [&](const value* other) { return matrix->is_transpose_of(*as_matrix(other)); });
      original == earlier.end() ? earlier.push_back(weight) : add(weight, *original, true);
    }
  }

  void add(const value* weight, const value* original, bool transposed) {
    const byte_count bytes = bytes_of(weight).size();
    (transposed ? report_.transposed_bytes : report_.copy_bytes) += bytes;
    report_.duplicates.push_back({weight->name, original->name, bytes, transposed});
  }

  const model* model_;
  std::set<std::size_t> seen_;
  std::map<byte_count, weight_list> by_size_;
  duplicate_report report_;
};

}  // namespace fxgraph
