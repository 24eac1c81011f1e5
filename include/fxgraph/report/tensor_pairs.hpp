#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <fxgraph/report/size.hpp>

namespace fxgraph::detail {

/// One tensor in two versions of a model. It is null in one that lacks it.
struct tensor_pair {
  const tensor_size* before = nullptr;
  const tensor_size* after = nullptr;
};

/// What two tensors must have in common to be taken for the same one.
struct likeness {
  bool name = false;
  bool shape = true;
  bool storage = false;       // The dtype and the bytes on disk.
  bool sample = false;        // The first and last bytes.
  bool only_retyped = false;  // No old tensor that is left is stored like the new one.
};

/// Strongest first. Names alone mislead: numbered layers shift, and some formats have no names.
inline constexpr std::array<likeness, 8> likenesses{{
    {.name = true, .storage = true, .sample = true},
    {.storage = true, .sample = true},
    {.name = true, .storage = true},
    {.name = true},
    {.only_retyped = true},
    {.storage = true},
    {},
    {.name = true, .shape = false},
}};

inline std::optional<std::string> likeness_key(const tensor_size& row, likeness wanted) {
  if ((wanted.name && row.is_anonymous) || (wanted.sample && !row.raw)) return std::nullopt;
  if (!wanted.name && !wanted.storage && !row.shape) return std::nullopt;
  std::string key = wanted.name ? concat(row.name.size(), " ", row.name) : "";
  if (wanted.shape) key += row.shape ? format_shape(*row.shape) : "?";
  if (wanted.storage) {
    key += concat(name_of(row.dtype), " ", row.stored_bytes.value_or(max_bytes), " ");
  }
  if (wanted.sample) {
    const byte_count length = std::min<byte_count>(row.raw->size(), 64);
    key += row.raw->slice(0, length, "").copy() +
           row.raw->slice(row.raw->size() - length, length, "").copy();
  }
  return key;
}

/// Pairs the tensors of two versions by name, content, shape and dtype, so that one that only moved
/// or was renamed is still found. O(n log n); it reads 128 bytes of each.
inline std::vector<tensor_pair> pair_tensors(const size_report& before, const size_report& after) {
  std::vector<tensor_pair> pairs;
  std::vector<const tensor_size*> unpaired;
  pairs.reserve(before.tensors.size());
  unpaired.reserve(after.tensors.size());
  for (const tensor_size& row : before.tensors) pairs.push_back({&row, nullptr});
  for (const tensor_size& row : after.tensors) unpaired.push_back(&row);

  for (const likeness wanted : likenesses) {
    std::multimap<std::string, tensor_pair*> waiting;
    std::set<std::optional<std::string>> old_types;
    for (tensor_pair& pair : pairs) {
      if (pair.after != nullptr) continue;
      if (wanted.only_retyped) old_types.insert(likeness_key(*pair.before, {.storage = true}));
      if (auto key = likeness_key(*pair.before, wanted)) waiting.emplace(std::move(*key), &pair);
    }
    for (const tensor_size*& row : unpaired) {
      if (old_types.contains(likeness_key(*row, {.storage = true}))) continue;
      const auto key = likeness_key(*row, wanted);
      const auto found = key ? waiting.lower_bound(*key) : waiting.end();
      if (found == waiting.end() || found->first != key) continue;
      found->second->after = std::exchange(row, nullptr);
      waiting.erase(found);
    }
    std::erase(unpaired, nullptr);
  }
  for (const tensor_size* row : unpaired) pairs.push_back({nullptr, row});
  return pairs;
}

}  // namespace fxgraph::detail
