#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include <fxgraph/formats/onnx/axes.hpp>
#include <fxgraph/formats/onnx/elementwise_rules.hpp>

// Rules for operators that sweep, pad or resample an image or a signal.

namespace fxgraph::onnx::rules {

/// How a kernel moves along one axis.
struct sweep_axis {
  term reach;  ///< The kernel's length, with its dilation.
  term stride;
  term pad_before;
  term pads;
  bool pads_to_fit = false;

  sweep_axis(const call& c, const terms& kernel, std::int64_t axis) {
    const auto setting = [&](std::string_view name, std::int64_t index, std::int64_t absent) {
      const auto given = c.list(name);
      return given && !given->empty() ? term(pick(*given, index)) : absent;
    };
    reach = (pick(kernel, axis) - 1) * setting("dilations", axis, 1) + 1;
    stride = setting("strides", axis, 1);
    pad_before = setting("pads", axis, 0);
    pads = pad_before + setting("pads", axis + std::ssize(kernel), 0);
    pads_to_fit = c.text("auto_pad", "").starts_with("SAME");
    require(*stride.number > 0 && (c.text("auto_pad", "") != "VALID" || pads.is(0)));
  }

  term steps_over(const term& size, bool rounds_up) const {
    if (pads_to_fit) return (size + (stride - 1)) / stride;
    if (size.number && (size + pads - reach).number.value_or(-1) < 0) return {};
    const term steps = (size + (pads - reach + stride + (rounds_up ? stride - 1 : 0))) / stride;
    if (!rounds_up || !steps.number) return steps;
    // A last window that would start in the padding is dropped.
    const term past_the_end = (steps - 1) * stride - size - pad_before;
    return past_the_end.number ? steps - (*past_the_end.number >= 0 ? 1 : 0) : term();
  }
};

/// From `kernel_shape`, or else from input `weight`.
inline terms kernel_of(const call& c, std::size_t weight) {
  const auto given = c.list("kernel_shape");
  return given ? terms(given->begin(), given->end())
               : part_of(c.dims(weight), 2, c.dims(weight).size());
}

/// [batch, channels, the kernel's steps along each axis].
inline terms swept_dims(const call& c, const terms& kernel, const term& channels) {
  const terms input = c.in(0).dims.value_or(terms(kernel.size() + 2));
  require(input.size() == kernel.size() + 2);
  terms dims{input[0], channels};
  const bool rounds_up = c.integer("ceil_mode", 0) != 0;
  for (std::int64_t axis = 0; axis < std::ssize(kernel); ++axis) {
    const sweep_axis sweep(c, kernel, axis);
    const term steps = sweep.steps_over(pick(input, axis + 2), rounds_up);
    // The standard and onnxruntime differ on whether VALID may round up.
    const bool is_disputed = rounds_up && c.text("auto_pad", "") == "VALID" &&
                             !steps.same_as(sweep.steps_over(pick(input, axis + 2), false));
    dims.push_back(is_disputed ? term() : steps);
  }
  return dims;
}

/// The kernel is input `Weight`.
template <std::size_t Weight>
void convolve(call& c) {
  c.out().dims = swept_dims(c, kernel_of(c, Weight), pick(c.dims(Weight), 0));
}

/// Values and indices, with the input's channels.
inline void pool(call& c) {
  c.out().dims = c.out(1).dims = swept_dims(c, kernel_of(c, 1), pick(c.dims(), 1));
}

/// As `pool`, if the channels come first.
inline void quantized_pool(call& c) {
  require(c.integer("channels_last", 0) == 0);
  pool(c);
}

/// Each axis is spread by its stride, unless `output_shape` gives it.
inline void transposed_convolution(call& c) {
  const terms kernel = kernel_of(c, 1);
  const terms input = c.in(0).dims.value_or(terms(kernel.size() + 2));
  terms dims{pick(input, 0), pick(c.dims(1), 1) * c.integer("group", 1)};
  const auto wanted = c.list("output_shape");
  const integers extra = c.list("output_padding").value_or(integers(kernel.size()));
  for (std::int64_t axis = 0; axis < std::ssize(kernel); ++axis) {
    const sweep_axis sweep(c, kernel, axis);
    const term spread = pick(input, axis + 2) * sweep.stride;
    const term overhang = sweep.reach - sweep.stride + pick(extra, axis) - sweep.pads;
    if (wanted) {
      dims.emplace_back(pick(*wanted, axis - std::ssize(kernel)));
    } else if (sweep.pads_to_fit) {  // Runtimes differ where the pads would be negative.
      dims.push_back(overhang.number.value_or(-1) >= 0 && pick(extra, axis) == 0 ? spread : term());
    } else {
      dims.push_back(spread + overhang);
    }
  }
  c.out().dims = dims;
}

/// [batch, channels, 1, ...].
inline void global_pool(call& c) {
  require(c.integer("channels_last", 0) == 0);
  terms dims = part_of(c.dims(), 0, 2);
  dims.resize(c.dims().size(), 1);
  c.out().dims = dims;
}

/// The input's batch and channels, with the grid's extent.
inline void grid_sample(call& c) {
  c.out().dims = joined(part_of(c.dims(), 0, 2), part_of(c.dims(1), 1, c.dims(1).size() - 1));
}

/// [regions, channels, height, width].
inline void roi_align(call& c) {
  c.out().dims = terms{pick(c.dims(1), 0), pick(c.dims(), 1), c.integer("output_height", 1),
                       c.integer("output_width", 1)};
}

/// [batch, frames, frequencies, 2].
inline void stft(call& c) {
  c.out().dims = terms{pick(c.dims(), 0), {}, {}, 2};
  const term length = c.has(3) ? c.size(3) : pick(c.dims(2), 0);
  c.out().dims = terms{pick(c.dims(), 0), (pick(c.dims(), 1) - length) / c.size(1) + 1,
                       c.integer("onesided", 1) != 0 ? length / 2 + 1 : length, 2};
}

/// Adds the pads before and after each named axis.
inline void pad(call& c) {
  terms dims = keep_rank(c);
  const terms pads = need(c.argument("pads", 1));
  const integers axes = axes_or_first(c, 3, dims.size());
  require(pads.size() == 2 * axes.size());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    pick(dims, axes[i]) = pick(dims, axes[i]) + (pads[i] + pads[i + axes.size()]);
  }
  c.out().dims = dims;
}

/// onnxruntime multiplies in single precision and the standard does not say, so both must agree.
inline term scaled(const term& size, const term& scale) {
  if (scale.same_as(term_of_real(1))) return size;
  if (!size.number || !scale.number) return {};
  const float factor = real_of_bits(*scale.number);
  const float rounded = std::floor(static_cast<float>(*size.number) * factor);
  const bool agree = rounded == std::floor(static_cast<double>(*size.number) * factor);
  return agree ? convert(term_of_real(rounded), dtype::float32, dtype::int64) : term();
}

/// To the given sizes, or by the scales, which have moved between opsets.
inline void resize(call& c) {
  terms dims = keep_rank(c);
  const integers axes = c.list("axes").value_or(all_axes(dims.size()));
  const bool by_size = c.has(3) && !c.sizes(3).empty();
  require(by_size ? c.text("keep_aspect_ratio_policy", "stretch") == "stretch"
                  : c.text("coordinate_transformation_mode", "") != "tf_crop_and_resize");
  const attribute_proto* scales = c.find("scales");
  const terms given = scales ? elements_of(*scales)
                             : c.elements(by_size                ? 3
                                          : c.inputs.size() == 2 ? 1
                                                                 : 2);
  require(given.size() == axes.size());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    pick(dims, axes[i]) = by_size ? given[i] : scaled(pick(dims, axes[i]), given[i]);
  }
  c.out().dims = dims;
}

}  // namespace fxgraph::onnx::rules
