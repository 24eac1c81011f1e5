#pragma once

// What checking a plan against its unsplit model needs.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <random>
#include <span>
#include <vector>

#include "onnx_backend.hpp"

/// Inputs for a plan, the same for the same seed. Whole numbers are 0 or 1, which suits any table
/// of tokens and any mask.
inline std::vector<Ort::Value> random_inputs(const fxgraph::plan& plan, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<Ort::Value> inputs;
  for (const fxgraph::external& given : plan.externals) {
    if (!fxgraph::is_supplied(given)) continue;
    Ort::Value& tensor = inputs.emplace_back(allocate(given.tensor));
    const std::size_t count = tensor.GetTensorTypeAndShapeInfo().GetElementCount();
    const auto fill = [&]<class T>(T, auto distribution) {
      std::generate_n(tensor.GetTensorMutableData<T>(), count,
                      [&] { return static_cast<T>(distribution(random)); });
    };
    const std::bernoulli_distribution coin;
    using enum fxgraph::dtype;
    switch (given.tensor.dtype) {
      case float32: fill(float{}, std::normal_distribution<float>()); break;
      case int64: fill(std::int64_t{}, coin); break;
      case int32: fill(std::int32_t{}, coin); break;
      case boolean: fill(bool{}, coin); break;
      default:
        throw fxgraph::input_error("cannot make up ", name_of(given.tensor.dtype), " inputs");
    }
  }
  return inputs;
}

/// Runs the unsplit model, whose inputs and outputs are in the plan's order.
inline std::vector<Ort::Value> run_whole(Ort::Session& model,
                                         const std::vector<Ort::Value>& inputs) {
  const auto input_names = model.GetInputNames();
  const auto output_names = model.GetOutputNames();
  if (input_names.size() != inputs.size()) {
    throw fxgraph::input_error("the model and the plan take different numbers of inputs");
  }
  const auto pointers = [](const std::vector<std::string>& names) {
    std::vector<const char*> list(names.size());
    std::ranges::transform(names, list.begin(), &std::string::c_str);
    return list;
  };
  return model.Run(Ort::RunOptions(), pointers(input_names).data(), inputs.data(), inputs.size(),
                   pointers(output_names).data(), output_names.size());
}

/// A cut changes which operators are fused, so float32 may differ by rounding. The rest may not.
inline bool agree(const Ort::Value& ours, const Ort::Value& theirs) {
  const auto type = ours.GetTensorTypeAndShapeInfo();
  const auto their_type = theirs.GetTensorTypeAndShapeInfo();
  if (type.GetElementType() != their_type.GetElementType()) return false;
  if (type.GetShape() != their_type.GetShape()) return false;
  if (type.GetElementType() != ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT) {
    const auto* bytes = static_cast<const char*>(ours.GetTensorRawData());
    return std::equal(bytes, bytes + ours.GetTensorSizeInBytes(),
                      static_cast<const char*>(theirs.GetTensorRawData()));
  }
  const auto* numbers = ours.GetTensorData<float>();
  return std::equal(
      numbers, numbers + type.GetElementCount(), theirs.GetTensorData<float>(),
      [](float a, float b) { return a == b || std::abs(a - b) <= 1e-4F * (1 + std::abs(a)); });
}
