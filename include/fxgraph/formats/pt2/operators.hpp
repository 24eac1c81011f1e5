#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <string_view>
#include <utility>

#include <fxgraph/core/names.hpp>
#include <fxgraph/core/operation.hpp>

// A .pt2 file names its operators but holds no schemas, so what splitting must know of aten's is
// listed here. Each list is of patterns with wildcards, parted by spaces.

namespace fxgraph::pt2 {

/// The result may share memory with the first argument.
inline constexpr std::string_view view_operators =
    "_autocast_to_* _cast_* _conj _fw_primal _indices _make_dual _neg_view _nested_get_values "
    "_nested_view_from_buffer _nested_view_from_jagged _reshape_alias _reshape_from_tensor "
    "_sparse_broadcast_to _test_autograd_multiple_dispatch_view _unpack_dual _unsafe_view _values "
    "access_subclass_inner_tensor adjoint alias align_as align_to alpha_dropout as_strided "
    "broadcast_to ccol_indices chunk "
    "coalesce col_indices conj conj_physical contiguous crow_indices data dequantize detach "
    "diagonal dropout dsplit expand expand_as feature_alpha_dropout feature_dropout flatten hsplit "
    "imag indices lift lift_fresh linalg_diagonal mH mT matrix_H moveaxis movedim narrow numpy_T "
    "permute pin_memory positive ravel real refine_names rename reshape reshape_as resolve_conj "
    "resolve_neg row_indices select slice slice_inverse split split_with_sizes squeeze sum_to_size "
    "swapaxes swapdims t tensor_split to to_dense transpose type_as unbind unflatten unfold "
    "unsafe_chunk unsafe_split unsafe_split_with_sizes unsqueeze values view view_as "
    "view_as_complex view_as_real vsplit";

/// A result may share memory with any argument.
inline constexpr std::string_view multi_view_operators =
    "align_tensors atleast_?d broadcast_tensors cartesian_prod einsum flatten_dense_tensors "
    "meshgrid sparse_*_tensor cumprod_backward to_*_backward";

/// These read or change where elements lie, which a copy does not keep.
inline constexpr std::string_view layout_bound_operators =
    "_reshape_alias as_strided as_strided_ as_strided_copy as_strided_scatter detach_ resize_ "
    "resize_as_ set_ set_data slice_inverse squeeze_ swapaxes_ swapdims_ sym_storage_offset "
    "sym_stride t_ transpose_ unsqueeze_";

/// These write their first argument. So does every operator whose name ends in one underscore.
inline constexpr std::string_view in_place_operators =
    "__iand__ __ilshift__ __ior__ __irshift__ __ixor__ record_stream retain_grad set_data";

/// These may write arguments other than the first, unless they are told not to train.
inline constexpr std::string_view hidden_writers =
    "*_forward_no_dropout_inplace _amp_* _batch_norm_impl_index _batch_norm_with_update "
    "_cumm??_helper _fused_adagrad* _fused_adam* _fused_moving_avg_obs_fq_helper _fused_sgd* "
    "_native_batch_norm_legit batch_norm batch_norm_gather_stats* batch_norm_update_stats "
    "cudnn_batch_norm fbgemm_linear_fp16_weight* fused_moving_avg_obs_fake_quant instance_norm "
    "miopen_batch_norm native_batch_norm rrelu_with_noise rrelu_with_noise_";

/// A tensor that is passed by keyword is where a result goes, unless the keyword is one of these.
inline constexpr std::string_view read_only_keywords =
    "alibi_slopes atol attn_mask aweights bias block_table fweights lengths offsets rtol scales "
    "seqlen_k seqused_k sorter spacing weight zero_points";

/// These draw random numbers, unless they are told not to train or to drop nothing.
inline constexpr std::string_view random_operators =
    "*dropout* *_attention_backward *_attention_forward *scaled_dot_* _cudnn_rnn _fused_sdp_choice "
    "_lstm_mps _nested_tensor_softmax_with_shape _sample_dirichlet _standard_gamma bernoulli* "
    "binomial cauchy* exponential* geometric* gru log_normal* lstm miopen_rnn multinomial normal* "
    "poisson rand* rnn_relu rnn_tanh rrelu* uniform*";

/// These read a tensor's sizes and none of its elements.
inline constexpr std::string_view size_queries = "sym_numel sym_size";

/// Libraries whose operators follow aten's naming, and neither alias nor write in secret.
inline constexpr std::string_view plain_namespaces =
    "aten dim_order_ops export quantized_decomposed torchao torchvision";

/// Higher-order operators that do nothing but run their bodies: once, and any number of times.
inline constexpr std::string_view plain_calls =
    "hints_wrapper invoke_subgraph wrap wrap_with_autocast wrap_with_set_grad_enabled";
inline constexpr std::string_view plain_control_flow =
    "associative_scan cond flex_attention map_impl scan while_loop";

/// The first list that matches decides. A trailing underscore or "_copy" is ignored.
inline constexpr std::array<std::pair<op_family, std::string_view>, 15> family_lists{{
    {op_family::assertion, "_assert* _functional_assert* sym_constrain*"},
    {op_family::size, "sym_* item _local_scalar_dense"},
    {op_family::attention, "*scaled_dot_product* _native_multi_head_attention"},
    {op_family::matmul,
     "addbmm addmm addmv baddbmm bmm dot linear matmul mm mv _grouped_mm _int_mm _scaled_mm"},
    {op_family::convolution, "conv?d conv_transpose?d convolution _convolution"},
    {op_family::recurrent, "gru gru_cell lstm lstm_cell rnn_*"},
    {op_family::embedding, "embedding* _embedding_bag*"},
    {op_family::normalization, "*batch_norm* *layer_norm *group_norm instance_norm *rms_norm"},
    {op_family::pooling, "*_pool?d* *upsample_*"},
    {op_family::dequantize, "dequantize*"},
    {op_family::quantize, "quantize_*"},
    {op_family::creation,
     "arange empty* eye full full_like linspace new_* ones ones_like scalar_tensor zeros "
     "zeros_like"},
    {op_family::reduction,
     "all amax amin any argmax argmin argsort bincount cumprod cumsum diff histc *softmax "
     "logsumexp max mean min prod sort std sum topk var var_mean linalg_vector_norm"},
    {op_family::layout,
     "_to _to_dim_order cat clone concat constant_pad_nd copy flip gather index index_put "
     "index_select pad pixel_*shuffle repeat repeat_interleave roll scatter select_scatter "
     "slice_scatter stack tile tril triu"},
    {op_family::elementwise,
     "__*__ abs add bitwise_* ceil clamp* cos div elu eq erf exp expm1 floor floor_divide fmod ge "
     "gelu glu gt hardsigmoid hardswish hardtanh isinf isnan le leaky_relu log log1p logical_* lt "
     "masked_fill maximum minimum mish mul ne neg pow prelu reciprocal relu relu6 remainder round "
     "rsqrt rsub sigmoid sign silu sin softplus sqrt square sub tanh where"},
}};

/// Whether `name` matches one of a list's patterns.
constexpr bool is_listed(std::string_view name, std::string_view patterns) {
  while (!patterns.empty()) {
    const std::size_t end = std::min(patterns.find(' '), patterns.size());
    if (matches_wildcards(patterns.substr(0, end), name)) return true;
    patterns.remove_prefix(std::min(end + 1, patterns.size()));
  }
  return false;
}

/// What an operator's name says about it. Its arguments may narrow this.
struct operator_facts {
  std::string_view op{};  ///< Such as "aten.add.Tensor".
  op_family family = op_family::other;
  bool is_known = true;  ///< If not, it may do anything to its arguments.
  bool is_view = false;
  bool is_multi_view = false;
  bool is_layout_bound = false;
  bool is_size_query = false;
  bool writes_first = false;
  bool writes_others = false;
  bool may_be_random = false;
  bool has_effect = false;
};

/// The family of an operator such as "add_", given the rest of its facts.
constexpr op_family family_of(std::string_view name, const operator_facts& facts) {
  if (facts.writes_first && !name.ends_with("__")) name.remove_suffix(1);
  if (name.ends_with("_copy")) name.remove_suffix(5);
  for (const auto& [family, names] : family_lists) {
    if (is_listed(name, names)) return family;
  }
  if (name.contains("dropout")) return op_family::elementwise;
  if (is_listed(name, view_operators)) return op_family::layout;
  return facts.may_be_random ? op_family::random : op_family::other;
}

/// Looks up a node's target, such as "torch.ops.aten.add.Tensor" or "_operator.mul".
constexpr operator_facts facts_of(std::string_view target) {
  const auto prefix = target.find("ops.");
  if (prefix == std::string_view::npos) {
    const bool is_arithmetic = is_listed(target, "_operator.* math.* torch.sym_* torch._sym_*");
    return {target, is_arithmetic ? op_family::size : op_family::other, is_arithmetic};
  }
  operator_facts facts{.op = target.substr(prefix + 4)};
  const std::string_view library = facts.op.substr(0, facts.op.find('.'));
  std::string_view name = facts.op.substr(std::min(library.size() + 1, facts.op.size()));
  name = name.substr(0, name.find('.'));

  if (library == "higher_order") {
    facts.family = is_listed(name, plain_calls) ? op_family::call : op_family::control_flow;
    facts.is_known = facts.family == op_family::call || is_listed(name, plain_control_flow);
    if (name == "flex_attention") facts.family = op_family::attention;
    if (name == "executorch_call_delegate") facts.family = op_family::delegate;
    return facts;
  }
  facts.is_known = is_listed(library, plain_namespaces);
  if (!facts.is_known) return facts;
  facts.is_view = is_listed(name, view_operators);
  facts.is_multi_view = is_listed(name, multi_view_operators);
  facts.is_layout_bound = is_listed(name, layout_bound_operators);
  facts.is_size_query = is_listed(name, size_queries);
  facts.writes_first =
      (name.ends_with('_') && !name.ends_with("__")) || is_listed(name, in_place_operators);
  facts.writes_others = is_listed(name, hidden_writers);
  facts.may_be_random = is_listed(name, random_operators);
  facts.has_effect = name == "_print";
  facts.family = family_of(name, facts);
  return facts;
}

}  // namespace fxgraph::pt2
