#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <fxgraph/analysis/tensors.hpp>
#include <fxgraph/core/names.hpp>

namespace fxgraph {

/// The rules by which `model_bits` counts.
enum class bits_policy : std::uint8_t {
  /// Each dtype at its true width, tied weights once, and paths by whole components.
  exact,
  /// The figures of sc2bench's `analyze_model_size`: a bool is 2 bits, only its dtypes count, tied
  /// weights count under each name, an encoder path is any prefix and a rest path a tensor's name.
  sc2bench,
};

/// Sets `policy` from its name in a configuration. Throws `input_error` unless that is "exact" or
/// "sc2bench".
inline void parse_setting(std::string_view name, bits_policy& policy) {
  if (name != "exact" && name != "sc2bench") {
    throw input_error("'", name, "' is not one of: exact, sc2bench");
  }
  policy = name == "exact" ? bits_policy::exact : bits_policy::sc2bench;
}

/// The result of `model_bits`.
struct bit_totals {
  std::uint64_t model = 0;
  std::uint64_t encoder = 0;
  std::uint64_t rest = 0;
  std::vector<std::string> uncounted{};  ///< Weights that the figures leave out.

  void fields(auto&& field) const {
    field("model", model), field("encoder", encoder), field("rest", rest);
    field("uncounted", uncounted);
  }
};

/// An analyzer of the bits of a model's weights, of those in its encoder, and of the rest. A weight
/// that both sides need, by a tie or through `additional_rest_paths`, counts in both. Throws
/// `input_error` for a path that matches no weight, unless the policy is `sc2bench`.
struct model_bits {
  static constexpr std::string_view key = "model_bits";
  static constexpr std::string_view summary = "Bits of the model, its encoder and the rest";

  std::vector<std::string> encoder_paths{};
  std::vector<std::string> additional_rest_paths{};
  bool ignores_dtype_error = true;  ///< If not, a dtype of unknown width throws `input_error`.
  bits_policy policy = bits_policy::exact;
  bit_totals totals{};

  void settings(auto&& setting) {
    setting("encoder_paths", encoder_paths);
    setting("additional_rest_paths", additional_rest_paths);
    setting("ignores_dtype_error", ignores_dtype_error);
    setting("policy", policy);
  }

  void on_graph(const auto& graph) {
    const auto tensors = list_tensors(graph);
    policy == bits_policy::exact ? count_exactly(tensors) : count_as_sc2bench(tensors);
  }
  const bit_totals& result() const { return totals; }

 private:
  static bool is_under(std::string_view path, const auto& tensor) {
    return enclosing_module(path, tensor.name) || enclosing_module(path, tensor.module);
  }

  static void check_path(std::string_view path, const auto& tensors) {
    for (const auto& tensor : tensors) {
      if (is_under(path, tensor)) return;
    }
    name_suggester nearest(path);
    for (const auto& tensor : tensors) nearest.consider_modules(tensor.module);
    throw input_error("no weight is under '", path, "'", nearest.hint());
  }

  void count_exactly(const auto& tensors) {
    for (const auto& path : encoder_paths) check_path(path, tensors);
    for (const auto& path : additional_rest_paths) check_path(path, tensors);
    std::vector<bool> in_encoder(tensors.size());
    std::vector<bool> in_rest(tensors.size());
    for (const auto& tensor : tensors) {
      const auto holds = [&](const auto& path) { return is_under(path, tensor); };
      const bool encodes = std::ranges::any_of(encoder_paths, holds);
      if (encodes) in_encoder[tensor.leader] = true;
      if (!encodes || std::ranges::any_of(additional_rest_paths, holds)) {
        in_rest[tensor.leader] = true;
      }
    }
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      if (tensors[i].leader != i) continue;
      auto bits = bits_at(bits_of(tensors[i].dtype), tensors[i]);
      if (!bits && tensors[i].bytes) bits = checked_product(*tensors[i].bytes, 8);
      add(tensors[i], bits, in_encoder[i], in_rest[i]);
    }
  }

  void count_as_sc2bench(const auto& tensors) {
    for (const auto& tensor : tensors) {
      // "weight#scales" is a part of a quantised tensor, which a state dict does not list.
      const bool is_part = tensor.name.find('#', 1) != std::string::npos;
      const bool encodes = std::ranges::any_of(
          encoder_paths, [&](const auto& path) { return tensor.name.starts_with(path); });
      const bool is_shared = std::ranges::count(additional_rest_paths, tensor.name) > 0;
      add(tensor, is_part ? std::nullopt : bits_at(sc2bench_width(tensor.dtype), tensor), encodes,
          !encodes || is_shared);
    }
  }

  static constexpr std::optional<unsigned> sc2bench_width(dtype type) {
    using enum dtype;
    for (const dtype listed :
         {int64, float64, int32, float32, int16, float16, bfloat16, int8, uint8, qint8, quint8}) {
      if (type == listed) return bits_of(type);
    }
    return type == boolean ? std::optional(2U) : std::nullopt;
  }

  std::optional<std::uint64_t> bits_at(std::optional<unsigned> width, const auto& tensor) const {
    if (width && tensor.elements) return checked_product(*tensor.elements, *width);
    if (width || ignores_dtype_error) return std::nullopt;
    throw input_error("'", tensor.name, "' has the dtype ", name_of(tensor.dtype),
                      ", for which the policy has no width");
  }

  void add(const auto& tensor, std::optional<std::uint64_t> bits, bool encodes, bool in_rest) {
    if (!bits) return totals.uncounted.push_back(tensor.name);
    totals.model = checked_sum(totals.model, *bits);
    if (encodes) totals.encoder += *bits;
    if (in_rest) totals.rest += *bits;
  }
};

}  // namespace fxgraph
