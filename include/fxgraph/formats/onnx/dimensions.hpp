#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <fxgraph/formats/model.hpp>
#include <fxgraph/formats/onnx/messages.hpp>

namespace fxgraph::onnx {

/// Every value is inferred twice: from the file alone, and with the sizes that the user assumes.
/// Shards are written from the first, so no assumption can find its way into one.
enum pass : std::size_t { certain, assumed };
using knowledge = std::array<facts, 2>;

/// The symbol of a dimension that varies and has no name.
inline constexpr std::string_view unnamed_dimension = "?";

/// The symbolic dimensions of a model, and the sizes that are assumed for them.
class dimension_table {
 public:
  explicit dimension_table(const read_options& options) : options_(&options) {}

  /// With nothing assumed, the second pass would only repeat the first.
  pass last_pass() const { return options_->dims.empty() ? certain : assumed; }
  const std::vector<symbol>& symbols() const { return symbols_; }

  /// An input of the model. A dimension with no size and no name is called like "x.0".
  knowledge of_input(const value_proto& input) {
    knowledge known{input.declared, input.declared};
    is_static_ = is_static_ && input.declared.dims;
    for (std::size_t axis = 0; input.declared.dims && axis < input.declared.dims->size(); ++axis) {
      const term& size = (*input.declared.dims)[axis];
      if (size.number) continue;
      is_static_ = false;
      const auto name =
          size.is_unknown() ? detail::concat(input.name, ".", axis) : std::string(size.symbol);
      const std::string_view kept = add(name, axis, input.name, true);
      (*known[certain].dims)[axis] = term(kept);
      (*known[assumed].dims)[axis] = assume(kept);
    }
    return known;
  }

  /// Fills the gaps in `known` from what the file declares. Exporters leave stale sizes behind when
  /// inputs are made dynamic, so in a dynamic model a declared shape counts only if not even the
  /// rank could be inferred. In a loop, where sizes change from turn to turn, only its rank does.
  void merge(knowledge& known, const value_proto& given, bool in_loop) {
    const facts& declared = given.declared;
    const bool takes_sizes = !in_loop && (is_static_ || !known[certain].dims);
    for (const pass which : {certain, assumed}) {
      facts& inferred = known[which];
      inferred.is_tensor = inferred.is_tensor && declared.is_tensor;
      if (inferred.type == dtype::unknown) inferred.type = declared.type;
      if (declared.dims && !inferred.dims) inferred.dims = terms(declared.dims->size());
      for (std::size_t axis = 0; declared.dims && inferred.dims->size() == declared.dims->size() &&
                                 axis < declared.dims->size();
           ++axis) {
        term& size = (*inferred.dims)[axis];
        const term& stated = (*declared.dims)[axis];
        if (!size.is_unknown()) continue;
        if (which == assumed && options_->dims.contains(stated.symbol)) {
          size = assume(add(std::string(stated.symbol), axis, given.name, false));
        } else if (takes_sizes && (stated.number || is_of_input(stated.symbol))) {
          size = stated;
        }
      }
      inferred.settle();
    }
  }

  /// A value of the graph. A dimension that is not certain has a symbol, whatever its size.
  value describe(std::string_view name, const knowledge& known) const {
    const facts& sure = known[certain];
    value made{.name = std::string(name),
               .dtype = sure.is_tensor ? sure.type : dtype::unknown,
               .may_cross = sure.is_tensor && sure.type != dtype::unknown && sure.dims};
    if (!sure.is_tensor) return made;
    const auto& likely = known[last_pass()].dims;
    if (!sure.dims) {  // A rank that follows from an assumption gives a size, but no shape.
      if (likely) made.bytes = tensor_bytes(made.dtype, shape_of(*likely));
      return made;
    }
    shape& dims = made.shape.emplace(shape_of(*sure.dims));
    for (std::size_t axis = 0; axis < dims.size(); ++axis) {
      if (dims[axis].size || !likely || likely->size() != dims.size()) continue;
      const auto& size = (*likely)[axis].number;
      if (size) dims[axis].size = static_cast<std::uint64_t>(*size);
      if (size && dims[axis].symbol.empty()) dims[axis].symbol = unnamed_dimension;
    }
    return made;
  }

 private:
  std::string_view add(const std::string& name, std::size_t axis, std::string_view owner,
                       bool of_input) {
    const auto [entry, is_new] = names_.try_emplace(name, of_input);
    if (is_new) {
      const auto given = options_->dims.find(name);
      symbols_.push_back({name, {}, detail::concat("dimension ", axis, " of ", owner)});
      if (given != options_->dims.end()) symbols_.back().size = checked_sum(given->second, 0);
    }
    return entry->first;
  }

  bool is_of_input(std::string_view name) const {
    const auto found = names_.find(name);
    return found != names_.end() && found->second;
  }

  term assume(std::string_view name) const {
    const auto given = options_->dims.find(name);
    return given == options_->dims.end() ? term(name) : static_cast<std::int64_t>(given->second);
  }

  const read_options* options_;
  std::map<std::string, bool, std::less<>> names_;  // True for those of the inputs.
  std::vector<symbol> symbols_;
  bool is_static_ = true;
};

}  // namespace fxgraph::onnx
