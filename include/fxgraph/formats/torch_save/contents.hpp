#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fxgraph/formats/model.hpp>
#include <fxgraph/formats/torch_save/special_tensors.hpp>

namespace fxgraph::torch_save {

/// What a pickle holds, each thing under the dotted path that leads to it.
struct contents {
  std::vector<std::pair<std::string, tensor>> tensors{};
  std::vector<stored_object> objects{};
};

/// Finds the tensors of a pickle, and lists what else is in it: every call that loading it would
/// make, other than to rebuild a tensor or a dict, and the outermost plain data that holds neither.
class content_finder {
 public:
  /// A pickle may refer to one object many times over, so time and memory are capped at a multiple
  /// of its length. Throws `input_error` past that, and past `pickle::max_nesting`.
  static contents search(const pickle::document& objects) {
    content_finder finder(objects);
    finder.visit(objects.root_id(), "");
    // A call is made even if its result is dropped, which is how code is hidden in a checkpoint.
    for (auto object = static_cast<id>(objects.size()); object-- > 0;) {
      if (finder.marks_[object] != mark::unseen || !finder.is_instance(objects[object])) continue;
      finder.visit(object, "(unnamed)");
    }
    return std::move(finder.found_);
  }

 private:
  using id = pickle::object_id;
  using kind = pickle::kind;
  enum class mark : std::uint8_t { unseen, open, closed, without_tensors };

  explicit content_finder(const pickle::document& objects)
      : objects_(&objects), marks_(objects.size()), allowance_(64_MiB + 64 * objects.length()) {}

  const pickle::object& at(id object) const { return (*objects_)[object]; }

  /// Costs are in bytes, about as many as the work takes in memory.
  void spend(byte_count cost) {
    if (cost > allowance_) throw input_error("the pickle repeats its objects without bound");
    allowance_ -= cost;
  }

  bool is_instance(const pickle::object& object) const {
    const pickle::object& callee = at(object.callee);
    return object.kind == kind::call &&
           (callee.module != "collections" || callee.text != "OrderedDict");
  }

  /// The older layout stores a module's class as the reference ("module", class, file, source).
  const pickle::object& class_of(const pickle::object& call) const {
    const pickle::object& callee = at(call.callee);
    const auto& parts = at(callee.arguments).items;
    return callee.kind == kind::persistent && parts.size() > 1 ? at(parts[1]) : callee;
  }

  std::string type_of(const pickle::object& object) const {
    static constexpr std::array<std::string_view, 11> names{
        "None", "bool", "int", "number", "str", "bytes", "", "list", "dict", "call", "reference"};
    const pickle::object& named = object.kind == kind::call ? class_of(object) : object;
    if (named.kind == kind::global) return detail::concat(named.module, ".", named.text);
    return std::string(names[static_cast<std::size_t>(object.kind)]);
  }

  std::string name() const { return path_.empty() ? "(root)" : path_; }

  void list(const pickle::object& object) {
    found_.objects.push_back({name(), type_of(object)});
    spend(128 + path_.size() + found_.objects.back().type.size());
  }

  void visit(id object, std::string_view step, const char* joint = ".") {
    spend(16 + step.size());
    // An instance may well refer to its owner. Plain data that holds itself meets the limit.
    const bool leads_back = marks_[object] == mark::open && open_instances_ > 0;
    if (leads_back || marks_[object] == mark::without_tensors) return;
    if (++depth_ > pickle::max_nesting) throw input_error("the pickle nests over 256 deep");
    const std::size_t outer = path_.size();
    path_.append(outer == 0 || step.empty() ? "" : joint).append(step);
    const std::size_t tensors = found_.tensors.size();

    marks_[object] = mark::open;
    is_instance(at(object)) ? look_into_call(at(object)) : look_into_data(at(object));
    const bool is_settled = is_instance(at(object)) && found_.tensors.size() == tensors;
    marks_[object] = is_settled ? mark::without_tensors : mark::closed;
    path_.resize(outer);
    --depth_;
  }

  void look_into_data(const pickle::object& data) {
    if (const auto storage = as_storage(*objects_, data)) return add(*storage);
    const std::size_t listed = found_.objects.size();
    const std::size_t notable = notable_;
    visit_members(data);
    if (const auto& given = at(data.arguments).items; !given.empty()) visit_pairs(at(given[0]));
    const bool is_top_level_dict =
        depth_ == 1 && found_.objects.size() > listed && data.items.empty();
    if (notable_ > notable || open_instances_ > 0 || is_top_level_dict) return;
    found_.objects.resize(listed);
    list(data);
  }

  void look_into_call(const pickle::object& call) {
    const pickle::document& objects = *objects_;
    const auto& arguments = at(call.arguments).items;
    spend(path_.size());
    for (const auto read :
         {as_bare_tensor, as_meta_tensor, as_quantised_tensor, as_restored_tensor}) {
      const auto found = within(name(), [&] { return read(objects, call); });
      if (!found) continue;
      add(*found);
      if (read == as_quantised_tensor) visit_scales(at(arguments[4]).items);
      return;
    }
    ++open_instances_;
    if (arguments_to(objects, call, "_rebuild_parameter", 1) ||
        arguments_to(objects, call, "_rebuild_device_tensor_from_cpu_tensor", 1) ||
        arguments_to(objects, call, "_rebuild_device_tensor_from_numpy", 1)) {
      visit(arguments[0], "");
    } else if (arguments_to(objects, call, "_rebuild_parameter_with_state", 4)) {
      for (const id part : {arguments[0], arguments[3]}) visit(part, "");
    } else if (const auto data = data_of_parameter(objects, call)) {
      visit(*data, "");
    } else if (has_attributes(objects, call)) {
      look_into_call(without_attributes(objects, call));
      visit(arguments[3], "");
    } else {
      if (const auto array = within(name(), [&] { return as_numpy_array(objects, call); }))
        add(*array);
      list(call);
      ++notable_;
      for (const id part : {call.arguments, call.state}) visit(part, "");
      visit_members(call);
    }
    --open_instances_;
  }

  /// For each channel they are tensors; for a whole tensor, plain numbers.
  void visit_scales(const std::vector<id>& scheme) {
    if (scheme.size() < 3 || at(scheme[1]).kind != kind::call) return;
    visit(scheme[1], "scales", "#");
    visit(scheme[2], "zero_points", "#");
  }

  void visit_members(const pickle::object& holder) {
    spend(holder.items.size());
    for (std::size_t i = 0; i < holder.items.size(); ++i) {
      if (at(holder.items[i]).kind >= kind::sequence) visit(holder.items[i], std::to_string(i));
    }
    for (std::size_t i = 0; i < holder.entries.size(); i += 2) {
      visit(holder.entries[i + 1], step_for(at(holder.entries[i])));
    }
  }

  /// Python 2 gave an OrderedDict its entries as an argument.
  void visit_pairs(const pickle::object& pairs) {
    spend(pairs.items.size());
    for (const id pair : pairs.items) {
      const auto& parts = at(pair).items;
      if (parts.size() == 2) visit(parts[1], step_for(at(parts[0])));
    }
  }

  /// A module that was saved whole gets the names of its state dict.
  std::string step_for(const pickle::object& key) const {
    if (key.kind == kind::integer) return std::to_string(key.number);
    if (key.kind != kind::text) return "(" + type_of(key) + ")";
    const bool is_table =
        key.text == "_modules" || key.text == "_parameters" || key.text == "_buffers";
    return std::string(is_table && open_instances_ > 0 ? "" : key.text);
  }

  void add(const tensor& found) {
    spend(512 + 64 * found.layout.sizes.size() + 2 * path_.size());
    found_.tensors.emplace_back(name(), found);
    ++notable_;
  }

  const pickle::document* objects_;
  std::vector<mark> marks_;
  byte_count allowance_;
  contents found_;
  std::string path_;
  std::size_t depth_ = 0;
  std::size_t open_instances_ = 0;
  std::size_t notable_ = 0;  // Tensors and calls so far.
};

}  // namespace fxgraph::torch_save
