#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fxgraph/analysis/registry.hpp>
#include <fxgraph/formats/model.hpp>

namespace fxgraph {

/// A weight that a delegate uses. It has either a `key` or `data`.
struct delegate_constant {
  std::string key{};                  ///< Of named data, in the program or in a data file.
  std::optional<byte_source> data{};  ///< A slice of the blob.
  std::optional<byte_count> bytes{};
  fxgraph::dtype dtype = fxgraph::dtype::unknown;
  std::optional<fxgraph::shape> shape{};
};

/// What a deserializer finds in a blob. Each part may be left out.
struct delegate_contents {
  delegate_details details{};
  std::vector<delegate_constant> constants{};
  /// What it computes. Its inputs are those of the call, and then `constants`.
  std::optional<graph> body{};
};

/// Reads the blobs of the backend whose id is its `key`. It may throw `input_error`.
template <class D>
concept delegate_deserializer = keyed<D> && requires(const D& reader, const byte_source& blob) {
  { reader.read(blob) } -> std::same_as<delegate_contents>;
};

/// A registry of deserializers with its type erased, so that the readers are compiled once.
class delegate_readers {
 public:
  template <delegate_deserializer... Deserializers>
  explicit delegate_readers(const registry<Deserializers...>& known)
      : read_([known](std::string_view backend_id, const byte_source& blob) {
          delegate_contents found;
          known.for_each([&](const auto& reader) {
            if (reader.key == backend_id) found = reader.read(blob);
          });
          return found;
        }) {}

  /// Finds nothing in the blob of a backend that is not in the registry.
  delegate_contents read(std::string_view backend_id, const byte_source& blob) const {
    return within(backend_id, [&] { return read_(backend_id, blob); });
  }

 private:
  std::function<delegate_contents(std::string_view, const byte_source&)> read_;
};

namespace executorch {

/// The weight that stands for a delegate's constant in the graph that calls the delegate.
inline value weight_of(const delegate_constant& constant, std::string name, std::size_t storage) {
  return {.name = std::move(name),
          .bytes = constant.bytes,
          .kind = value_kind::weight,
          .dtype = constant.dtype,
          .shape = constant.shape,
          .storage = storage_info{storage}};
}

/// Marks a node as a call of the delegate at `index` of `model::delegates`.
inline void note_delegate(node& call, const delegate_blob& blob, std::size_t index) {
  call.metadata.push_back({"backend_id", blob.backend_id});
  call.metadata.push_back({std::string(note::delegate), std::to_string(index)});
}

}  // namespace executorch
}  // namespace fxgraph
