#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fxgraph/core/bytes.hpp>

namespace fxgraph {

/// The labels of a `byte_map` that mean the same in every format. A reader may add its own.
namespace section {
/// The label of the elements of weights.
inline constexpr std::string_view tensors = "tensors";
/// The label of what backends compiled for themselves.
inline constexpr std::string_view delegates = "delegates";
/// The label of nodes, names and shapes.
inline constexpr std::string_view graph = "graph";
/// The label of the gaps that align other parts.
inline constexpr std::string_view padding = "padding";
/// The label of bytes that nothing points to.
inline constexpr std::string_view unreferenced = "unreferenced";
}  // namespace section

/// A run of bytes in a file, and what it is for.
struct labelled_range {
  std::uint64_t offset = 0;
  byte_count size = 0;
  std::string label{};
};

/// What every byte of a file is for.
class byte_map {
 public:
  /// Labels a range. Ranges may come in any order.
  void add(std::string_view label, std::uint64_t offset, byte_count size) {
    if (size > 0) ranges_.push_back({offset, size, std::string(label)});
  }

  /// Sorts the ranges and labels the gaps, after which they tile the file. Throws `input_error` if
  /// two overlap or one passes the end.
  void tile(byte_count file_size, std::string_view gap_label) {
    std::vector<labelled_range> claimed = std::exchange(ranges_, {});
    std::ranges::stable_sort(claimed, {}, &labelled_range::offset);
    std::uint64_t end = 0;
    for (labelled_range& range : claimed) {
      if (range.offset < end) {
        throw input_error("the ", range.label, " at byte ", range.offset, " overlap the ",
                          ranges_.back().label, " before them; the file is damaged");
      }
      add(gap_label, end, range.offset - end);
      end = checked_sum(range.offset, range.size);
      ranges_.push_back(std::move(range));
    }
    if (end > file_size) {
      throw input_error("the file is cut off: it should have at least ", end, " bytes, and has ",
                        file_size);
    }
    add(gap_label, end, file_size - end);
  }

  const std::vector<labelled_range>& ranges() const { return ranges_; }

 private:
  std::vector<labelled_range> ranges_;
};

}  // namespace fxgraph
