#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string_view>

#include <fxgraph/formats/byte_map.hpp>
#include <fxgraph/formats/io/byte_source.hpp>

namespace fxgraph::executorch {

/// Makes a `byte_map` of parts that lie inside one another.
class byte_ledger {
 public:
  /// Labels a part. `label` must outlive the ledger.
  void claim(std::string_view label, const byte_source& part) {
    add(label, part.offset(), part.offset() + part.size());
  }

  /// Labels what is not yet claimed of `outer`, and returns how much that was. Throws
  /// `input_error` once the claims have been passed over 16 times each, which no sound file needs.
  byte_count fill(std::string_view label, const byte_source& outer) {
    const std::uint64_t end = outer.offset() + outer.size();
    byte_count filled = 0;
    auto next = claims_.lower_bound(outer.offset());
    for (std::uint64_t at = outer.offset(); at < end; ++next) {
      if (++steps_ > 16 * claims_.size() + 1024) throw input_error("the file's parts overlap");
      const bool is_last = next == claims_.end() || next->first >= end;
      filled += add(label, at, is_last ? end : next->first);
      if (is_last) break;
      at = std::max(at, next->second.end);
    }
    return filled;
  }

  /// Adds the claims to `map`, whose `tile` finds any that overlap.
  void copy_to(byte_map& map) const {
    for (const auto& [start, part] : claims_) map.add(part.label, start, part.end - start);
  }

 private:
  struct claimed {
    std::uint64_t end;
    std::string_view label;
  };

  byte_count add(std::string_view label, std::uint64_t start, std::uint64_t end) {
    if (end <= start) return 0;
    claims_.emplace(start, claimed{end, label});
    return end - start;
  }

  std::multimap<std::uint64_t, claimed> claims_;
  std::size_t steps_ = 0;
};

}  // namespace fxgraph::executorch
