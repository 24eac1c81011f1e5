#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <fxgraph/formats/io/byte_source.hpp>
#include <fxgraph/report/table_styles.hpp>

#include "command.hpp"

namespace fxgraph::cli {

/// The arguments of a command that prints tables.
struct table_arguments {
  std::string format = "text";
  bool as_json = false;

  /// `others`, then the options that fill these fields.
  std::vector<option> after(std::vector<option> others) {
    others.push_back({"--format", &format, "NAME", "text (the default), markdown or csv"});
    others.push_back({"--json", &as_json, "", "Print every figure as JSON", false, {"--format"}});
    return others;
  }

  table_style style() const {
    return within("--format", [this] { return table_style_named(format); });
  }
};

}  // namespace fxgraph::cli
