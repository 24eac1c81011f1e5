#include <doctest/doctest.h>

#include <string>

#include <fxgraph/formats/notes.hpp>
#include <fxgraph/report/table.hpp>

using namespace fxgraph;

namespace {

table weights_table() {
  return {.columns = {{"Name"}, {"Size", align::right}, {"Notes"}},
          .rows = {{"model.decoder.layers.12.attention.query.weight", "8 KiB", "also model.head"},
                   {"bias", "1 KiB"},
                   {"total", "9 KiB"}},
          .bars = {8192, 1024},
          .bars_after = 1};
}

}  // namespace

TEST_CASE("a table is whole and plain unless it is given a terminal") {
  CHECK(table_text(weights_table()) ==
        "Name                                             Size  Notes\n"
        "model.decoder.layers.12.attention.query.weight  8 KiB  also model.head\n"
        "bias                                            1 KiB\n"
        "total                                           9 KiB\n");
}

TEST_CASE("bars are in proportion, and shrink before a name does") {
  CHECK(table_text(weights_table(), {.width = 80, .has_bars = true}) ==
        "Name                                             Size            Notes\n"
        "model.decoder.layers.12.attention.query.weight  8 KiB  ########  also model.head\n"
        "bias                                            1 KiB  #\n"
        "total                                           9 KiB\n");
  CHECK(detail::size_bar(5, 16, 4, true) == "█▎");
  CHECK(detail::size_bar(1, 1U << 30U, 4, true) == "▏");
}

TEST_CASE("a table fits any width that its numbers leave room in") {
  for (std::size_t width = 20; width < 100; ++width) {
    const std::string text =
        table_text(weights_table(), {.width = width, .has_bars = true, .has_unicode = true});
    for (const std::string_view line : detail::pieces(text, "\n")) {
      CHECK(detail::display_width(line) <= width);
    }
    CHECK(text.contains("8 KiB"));
    const bool is_whole = text.find(weights_table().rows[0][0]) != std::string::npos;
    CHECK(is_whole == (width >= 70));
    CHECK(is_whole == !text.contains("…"));
  }
}

TEST_CASE("shortening keeps letters whole, and counts wide ones twice") {
  CHECK(detail::shortened("ééééééééééx", 9, "…") == "éé…éééééx");
  CHECK(detail::shortened("模型模型模型的头", 10, "…") == "模…型的头");
}
