#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

#include <fxgraph/core/bytes.hpp>
#include <fxgraph/core/text.hpp>

namespace fxgraph::detail {

/// The start of a text, past any byte-order mark, blank space and comments.
inline std::string_view text_start(std::string_view bytes) {
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
  bytes = bytes.substr(0, 1_MiB);
  const auto skip = [&](std::size_t count) { bytes.remove_prefix(std::min(count, bytes.size())); };
  while (true) {
    skip(bytes.find_first_not_of(" \t\r\n"));
    if (bytes.starts_with("//")) {
      skip(bytes.find_first_of("\r\n"));
    } else if (bytes.starts_with("/*")) {
      skip(bytes.find("*/", 2));
      skip(2);
    } else {
      return bytes.substr(0, 4_KiB);
    }
  }
}

/// Says what a file is, if it is one of the things that people mistake for a model; else nothing.
inline std::string diagnose(std::string_view bytes) {
  if (bytes.empty()) return "the file is empty";
  const std::string start = lower_case(text_start(bytes));
  if (start.starts_with("version https://git-lfs")) {
    const auto field = start.find("\nsize ");
    const auto digits = field == std::string::npos ? "" : start.substr(field + 6);
    const auto size = digits.substr(0, digits.find_first_not_of("0123456789"));
    return concat("this is a Git LFS pointer of ", bytes.size(), " bytes, not the model",
                  size.empty() ? "" : " of " + size + " bytes", "; run 'git lfs pull'");
  }
  if (start.starts_with("<")) {
    const bool is_html = start.contains("html");
    return concat("this is an ", is_html ? "HTML" : "XML",
                  " page, not a model; the download probably failed");
  }
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    return "this is UTF-16 text; save it as UTF-8";
  }
  if (start.starts_with("```")) return "this is a block of Markdown; remove the lines with ```";
  if (bytes.starts_with("\x1F\x8B")) return "this is a gzip file; unpack it first";
  return {};
}

}  // namespace fxgraph::detail
