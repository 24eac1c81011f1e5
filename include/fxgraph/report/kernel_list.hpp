#pragma once

#include <algorithm>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/yaml.h>

#include <fxgraph/core/bytes.hpp>
#include <fxgraph/formats/io/byte_source.hpp>
#include <fxgraph/report/operators.hpp>

// The YAML files in which an ExecuTorch build lists its kernels.

namespace fxgraph {

/// A longer file is refused.
inline constexpr byte_count max_yaml_bytes = 4_MiB;

namespace detail {

/// Returns `read(root)`. Every fault becomes an `input_error` with the file's name and line.
decltype(auto) read_yaml(const byte_source& source, auto read) {
  return within(source.name(), [&] {
    if (source.size() > max_yaml_bytes) throw input_error("the YAML is over the limit of 4 MiB");
    try {
      return read(YAML::Load(std::string(source.bytes())));
    } catch (const YAML::DeepRecursion& cause) {
      throw input_error("line ", cause.mark.line + 1, ": it nests ", cause.depth(), " levels deep");
    } catch (const YAML::Exception& cause) {
      throw input_error("line ", cause.mark.line + 1, ": ", cause.msg);
    }
  });
}

inline std::string trimmed(std::string_view text) {
  constexpr std::string_view spaces = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(spaces), text.size()));
  return std::string(text.substr(0, text.find_last_not_of(spaces) + 1));
}

inline std::string in_namespace(const std::string& op) {
  return op.contains("::") ? op : "aten::" + op;
}

// An alias repeats a long text or mapping at no cost to the file, so the next two bound the work.

inline std::string name_in(const YAML::Node& text) {
  if (text.IsScalar()) return text.Scalar().substr(0, 1024);
  throw input_error("line ", text.Mark().line + 1, ": expected the name of an operator");
}

inline YAML::Node field_of(const YAML::Node& entry, const char* name) {
  if (entry.size() <= 64) return entry[name];
  throw input_error("line ", entry.Mark().line + 1, ": an entry has over 64 fields");
}

inline std::set<std::string> declared_operators(const YAML::Node& root) {
  if (!root.IsSequence()) throw input_error("expected a list of entries with 'op' or 'func'");
  std::set<std::string> names;
  for (const YAML::Node& entry : root) {
    const bool is_entry = entry.IsMap() && (field_of(entry, "op") || entry["func"]);
    if (!is_entry || !entry[entry["op"] ? "op" : "func"].IsScalar()) {
      throw input_error("line ", entry.Mark().line + 1, ": expected an entry with 'op' or 'func'");
    }
    const std::string text = name_in(entry[entry["op"] ? "op" : "func"]);
    names.insert(in_namespace(trimmed(text.substr(0, text.find('(')))));
  }
  return names;
}

}  // namespace detail

/// The operators of a file such as functions.yaml, as "aten::add.out". Throws `input_error`.
inline std::set<std::string> read_operator_schemas(const byte_source& source) {
  return detail::read_yaml(source, detail::declared_operators);
}

/// The operators that a build has kernels for.
class kernel_list {
 public:
  /// Adds a file such as functions.yaml, or a selected_operators.yaml. Throws `input_error`.
  void add(const byte_source& source) {
    detail::read_yaml(source, [this](const YAML::Node& root) {
      if (root.IsMap()) return add_selection(root);
      for (const std::string& op : detail::declared_operators(root)) names_.insert(normal(op));
    });
  }

  /// "aten::relu", "aten.relu.default" and "relu" are one name. Overloads must match.
  bool provides(const std::string& op) const {
    const std::string name = normal(op);
    return has_all_ || names_.contains(name) || every_overload_.contains(name) ||
           every_overload_.contains(name.substr(0, name.rfind('.')));
  }

  /// Those of `uses` that need a kernel and have none.
  std::vector<operator_use> missing(std::vector<operator_use> uses) const {
    std::erase_if(
        uses, [this](const operator_use& use) { return !use.needs_kernel() || provides(use.op); });
    return uses;
  }

 private:
  static std::string normal(std::string op) {
    if (const auto colons = op.find("::"); colons != std::string::npos) op.replace(colons, 2, ".");
    if (op.starts_with("aten.")) op.erase(0, 5);
    if (op.ends_with(".default")) op.resize(op.size() - 8);
    return op;
  }

  void add_selection(const YAML::Node& root) {
    if (!root["operators"] || !root["operators"].IsMap()) {
      throw input_error("expected a list of kernels, or a mapping called 'operators'");
    }
    has_all_ =
        has_all_ || (root["include_all_operators"] && root["include_all_operators"].as<bool>());
    for (const auto& entry : root["operators"]) {
      // Omitted, it is true.
      const YAML::Node flag = detail::field_of(entry.second, "include_all_overloads");
      (!flag || flag.as<bool>() ? every_overload_ : names_)
          .insert(normal(detail::name_in(entry.first)));
    }
  }

  std::set<std::string> names_;
  std::set<std::string> every_overload_;
  bool has_all_ = false;
};

}  // namespace fxgraph
