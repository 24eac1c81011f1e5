#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// Measuring, shortening and drawing in the cells of a terminal.

namespace fxgraph {

/// What a terminal offers a table. The default suits a pipe or a file: whole and plain.
struct table_look {
  std::size_t width = 0;  ///< Zero for no limit.
  bool has_bars = false;
  bool has_colour = false;
  bool has_unicode = false;
};

namespace detail {

constexpr bool continues_letter(char byte) { return (byte & 0xC0) == 0x80; }

/// The cells taken by the letter that starts at `at`: two for East Asian scripts and emoji.
constexpr std::size_t cells_at(std::string_view text, std::size_t at) {
  if (continues_letter(text[at])) return 0;
  const std::string_view rest = text.substr(at);  // UTF-8 sorts as its code points do.
  const auto is_in = [&](std::string_view first, std::string_view end) {
    return rest >= first && rest < end;
  };
  if (rest < "\u1100") return 1;
  const bool is_wide = is_in("\u1100", "\u1160") || is_in("\u2E80", "\uA4D0") ||
                       is_in("\uAC00", "\uD7A4") || is_in("\uF900", "\uFB00") ||
                       is_in("\uFF01", "\uFF61") || is_in("\U0001F300", "\U0003FFFD");
  return is_wide ? 2 : 1;
}

constexpr std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  for (std::size_t at = 0; at < text.size(); ++at) width += cells_at(text, at);
  return width;
}

/// `text` in at most `width` cells, with `mark` for its middle. A path's end says the most, so
/// more of that is kept. `mark` must fit in three cells.
inline std::string shortened(std::string_view text, std::size_t width, std::string_view mark) {
  if (display_width(text) <= width) return std::string(text);
  if (width <= 3) return std::string(mark);
  std::size_t room = width - display_width(mark);
  const std::size_t for_tail = room - room / 4;
  std::size_t head = 0;
  while (room >= for_tail + cells_at(text, head)) room -= cells_at(text, head++);
  std::size_t tail = text.size();
  while (room >= cells_at(text, tail - 1)) room -= cells_at(text, --tail);
  while (tail < text.size() && continues_letter(text[tail])) ++tail;
  return std::string(text.substr(0, head)).append(mark).append(text.substr(tail));
}

/// A bar of up to `width` cells. It is empty only for a `size` of zero.
inline std::string size_bar(std::uint64_t size, std::uint64_t largest, std::size_t width,
                            bool has_unicode) {
  if (size == 0) return "";
  const double share = static_cast<double>(size) / static_cast<double>(largest);
  const std::size_t eighths =
      std::max<std::size_t>(1, static_cast<std::size_t>(share * static_cast<double>(8 * width)));
  if (!has_unicode) return std::string((eighths + 7) / 8, '#');
  constexpr std::string_view blocks = "▏▎▍▌▋▊▉█";  // Three bytes each.
  std::string bar;
  for (std::size_t drawn = 0; drawn < eighths; drawn += 8) {
    bar += blocks.substr(3 * (std::min<std::size_t>(eighths - drawn, 8) - 1), 3);
  }
  return bar;
}

/// Takes up to `excess` cells from the widest of the `chosen` columns, leaving each `least`.
inline void narrow_columns(std::vector<std::size_t>& widths, const std::vector<std::size_t>& chosen,
                           std::size_t least, std::size_t& excess) {
  for (; excess > 0 && !chosen.empty(); --excess) {
    std::size_t& widest =
        widths[*std::ranges::max_element(chosen, {}, [&](std::size_t i) { return widths[i]; })];
    if (widest <= least) return;
    --widest;
  }
}

}  // namespace detail
}  // namespace fxgraph
