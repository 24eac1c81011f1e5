#pragma once

#include <fxgraph/analysis/model_bits.hpp>
#include <fxgraph/analysis/operation_counts.hpp>
#include <fxgraph/analysis/peak_activations.hpp>
#include <fxgraph/analysis/registry.hpp>
#include <fxgraph/analysis/samples.hpp>

namespace fxgraph {

/// The built-in analyzers, of graphs and of samples.
using builtin_analyzers =
    registry<total_weight, parameters, model_bits, size_at_bits, unused_weights, operator_counts,
             multiply_accumulates, peak_activations, file_size_analyzer, file_size_accumulator>;

}  // namespace fxgraph
