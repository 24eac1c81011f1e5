#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#ifdef __GLIBC__
#include <malloc.h>
#endif
#include <onnxruntime_cxx_api.h>

#include <fxgraph/formats/load_plan.hpp>
#include <fxgraph/plan/executor.hpp>

/// A tensor of a port's dtype and planned shape, with its elements unset.
inline Ort::Value allocate(const fxgraph::port& port) {
  using enum fxgraph::dtype;
  static const std::map<fxgraph::dtype, ONNXTensorElementDataType> types{
      {boolean, ONNX_TENSOR_ELEMENT_DATA_TYPE_BOOL},
      {int8, ONNX_TENSOR_ELEMENT_DATA_TYPE_INT8},
      {int16, ONNX_TENSOR_ELEMENT_DATA_TYPE_INT16},
      {int32, ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32},
      {int64, ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64},
      {uint8, ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8},
      {uint16, ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT16},
      {uint32, ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT32},
      {uint64, ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT64},
      {float16, ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16},
      {bfloat16, ONNX_TENSOR_ELEMENT_DATA_TYPE_BFLOAT16},
      {float32, ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT},
      {float64, ONNX_TENSOR_ELEMENT_DATA_TYPE_DOUBLE}};
  const auto is_known = [](const fxgraph::dim& d) { return d.size.has_value(); };
  if (!types.contains(port.dtype) || !port.shape || !std::ranges::all_of(*port.shape, is_known)) {
    throw fxgraph::input_error("'", port.name, "' needs a plain dtype and a known shape");
  }
  std::vector<std::int64_t> sizes;
  for (const fxgraph::dim& d : *port.shape) sizes.push_back(static_cast<std::int64_t>(*d.size));
  return Ort::Value::CreateTensor(Ort::AllocatorWithDefaultOptions(), sizes.data(), sizes.size(),
                                  types.at(port.dtype));
}

/// One pool of threads for all shards. With a pool each, idle ones spin and slow the one that runs.
inline Ort::Env shared_environment(int threads = 0) {
  Ort::ThreadingOptions pool;
  pool.SetGlobalIntraOpNumThreads(threads).SetGlobalInterOpNumThreads(1);
  return {pool, ORT_LOGGING_LEVEL_ERROR};
}

/// `is_resident` says whether a shard will be called many times for each load.
inline Ort::SessionOptions shard_options(bool is_resident) {
  Ort::SessionOptions options;
  options.DisablePerSessionThreads();
  if (is_resident) return options;
  // A result from a session's arena keeps the whole arena alive after the session has gone.
  options.DisableCpuMemArena().DisableMemPattern();
  // Packing makes a second copy of each matrix, which pays only over many calls.
  options.AddConfigEntry("session.disable_prepacking", "1");
  return options;
}

/// Once glibc has freed a large block, it serves later ones from a heap that seldom shrinks, where
/// an unloaded shard stays resident. A fixed threshold makes it give them back to the system.
inline void return_freed_memory() {
#ifdef __GLIBC__
  mallopt(M_MMAP_THRESHOLD, 128 * 1024);
#endif
}

// [backend]
struct onnx_backend {
  const fxgraph::plan_folder* files;
  const Ort::Env* environment;
  Ort::SessionOptions options;

  Ort::Session load(const fxgraph::plan_shard& shard) const {
    return {*environment, files->file(shard.model).c_str(), options};
  }

  Ort::Value read(const fxgraph::external& stored) const {
    Ort::Value tensor = allocate(stored.tensor);
    const fxgraph::byte_source elements = files->elements(stored);
    std::ranges::copy(elements.bytes(), static_cast<char*>(tensor.GetTensorMutableRawData()));
    return tensor;
  }

  static std::vector<Ort::Value> run(Ort::Session& session, const fxgraph::action& action,
                                     std::span<const Ort::Value* const> inputs) {
    if (action.outputs.empty()) return {};
    Ort::IoBinding binding(session);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      binding.BindInput(action.inputs[i].name.c_str(), *inputs[i]);
    }
    const auto memory = Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault);
    for (const fxgraph::port& port : action.outputs) binding.BindOutput(port.name.c_str(), memory);
    session.Run(Ort::RunOptions(), binding);
    return binding.GetOutputValues();
  }
};
// [/backend]
