#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include <fxgraph/config/json_document.hpp>
#include <fxgraph/formats/executorch/kernel_keys.hpp>
#include <fxgraph/report/kernel_list.hpp>

namespace fxgraph {

/// The selected_operators.yaml of a selective ExecuTorch build. The order in which things are added
/// does not change it. Every `add` throws `input_error` with the place and the cause.
class operator_list {
 public:
  bool includes_all = false;  ///< The build is not selective.

  /// The operators that a .pte calls, for the dtypes that it calls them with.
  void add_program(const byte_source& source) {
    for (auto& [op, keys] : executorch::read_kernel_keys(source)) {
      operators_[op].keys.merge(keys);
      operators_[op].programs.insert(source.name());
    }
    programs_.insert(source.name());
  }

  /// The operators of a file such as functions.yaml, for any dtype.
  void add_schemas(const byte_source& source) {
    for (const std::string& op : read_operator_schemas(source))
      operators_[op].keys.emplace("default");
    schemas_.insert(source.name());
  }

  /// Names between commas, or between spaces if there is no comma, for any dtype.
  void add_names(std::string_view list) {
    const char separator = list.contains(',') ? ',' : ' ';
    while (!list.empty()) {
      const std::string_view item = list.substr(0, list.find(separator));
      if (const std::string op = detail::trimmed(item); !op.empty())
        operators_[op].keys.emplace("default");
      list.remove_prefix(std::min(item.size() + 1, list.size()));
    }
  }

  /// A JSON object that lists kernel keys or dtypes for each name: {"aten::add.out": ["Float"]}.
  void add_dictionary(std::string_view text) {
    const json_document document(text);
    for (const json_view listed : document.root().members()) {
      std::set<std::string>& keys = operators_[std::string(listed.key())].keys;
      if (listed.items().empty()) keys.emplace("default");
      for (const json_view item : listed.items()) keys.insert(key_for(item));
    }
  }

  /// The text of the file.
  std::string yaml() const {
    using namespace YAML;
    Emitter out;
    out << BeginMap;
    out << "build_features" << Flow << BeginSeq << EndSeq;
    out << "custom_classes" << Flow << BeginSeq << EndSeq;
    out << "et_kernel_metadata" << BeginMap;
    for (const auto& [op, entry] : operators_) {
      if (!entry.keys.empty()) write_list(write_text(out, op), entry.keys);
    }
    out << EndMap;
    out << "include_all_non_op_selectives" << false;
    out << "include_all_operators" << includes_all;
    out << "kernel_metadata" << Flow << BeginMap << EndMap;
    out << "operators" << BeginMap;
    for (const auto& [op, entry] : operators_) {
      write_text(out, op) << BeginMap << "debug_info";
      write_list(out, sources_of(entry));
      out << "include_all_overloads" << false << "is_root_operator" << true;
      out << "is_used_for_training" << true << EndMap;
    }
    out << EndMap << EndMap;
    return detail::concat(out.c_str(), "\n");
  }

 private:
  struct selection {
    std::set<std::string> keys{};
    std::set<std::string> programs{};
  };

  static std::string key_for(json_view item) {
    static constexpr std::array<std::pair<std::string_view, int>, 13> codes{{
        // clang-format off
        {"Byte", 0}, {"Char", 1}, {"Short", 2}, {"Int", 3}, {"Long", 4}, {"Float", 6}, {"Double", 7},
        {"Bool", 11}, {"QInt8", 12}, {"QUInt8", 13}, {"QInt32", 14}, {"QUInt4X2", 16}, {"QUInt2X4", 17},
        // clang-format on
    }};
    if (detail::trimmed(item.string()).starts_with("v1")) return std::string(item.string());
    for (const auto& [name, code] : codes) {
      if (name == item.string()) return detail::concat("v1/", code, ";");
    }
    item.fail("'", item.string(),
              "' is neither a kernel key such as v1/5; nor a dtype such as Float");
  }

  std::set<std::string> sources_of(const selection& entry) const {
    if (!schemas_.empty()) return schemas_;
    if (!entry.programs.empty()) return entry.programs;
    return programs_.empty() ? std::set<std::string>{"None"} : programs_;
  }

  /// The emitter would leave text such as "true" or "1.5" bare, to be read back as something else.
  static YAML::Emitter& write_text(YAML::Emitter& out, const std::string& text) {
    const bool is_surely_text =
        text == "default" || text.ends_with(".pte") || text.contains('/') || text.contains("::");
    const bool is_plain =
        text.find_first_not_of(
            "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./:;,|-") ==
        std::string::npos;
    if (!is_surely_text || !is_plain) out << YAML::DoubleQuoted;
    return out << text;
  }

  static void write_list(YAML::Emitter& out, const std::set<std::string>& items) {
    out << YAML::BeginSeq;
    for (const std::string& item : items) write_text(out, item);
    out << YAML::EndSeq;
  }

  std::map<std::string, selection> operators_;
  std::set<std::string> programs_;
  std::set<std::string> schemas_;
};

}  // namespace fxgraph
