#include <doctest/doctest.h>

#include <fxgraph/boost/device_cuts.hpp>
#include <fxgraph/plan/make_plan.hpp>
#include <fxgraph/report/cuts_text.hpp>

#include "support/graphs.hpp"

using namespace fxgraph;

TEST_CASE("a long front is sampled in the table, with its ends and the choice, but whole in JSON") {
  graph g = support::chain(std::vector<byte_count>(200, 1), 1000);
  for (std::size_t i = 0; i < 200; ++i) g.values[g.nodes[i].outputs[0]].bytes = 999 - i;
  g.values[0].bytes = std::nullopt;
  const device_cuts cuts(g);
  cut_choice choice{.device_budget = 7, .cut = cuts.cheapest(7)};
  choice.steps = make_plan(g, choice.cut.parts);

  using row = std::vector<std::string>;
  const auto rows = cut_table(g, cuts, choice.cut.point).rows;
  CHECK(rows.size() <= 42);
  CHECK(rows.front() == row{"", "0 B", "200 B", "0 B + ?", "", "nothing", "1 raw input"});
  CHECK(rows[2] == row{"*", "7 B", "193 B", "993 B", "", "layer0 .. layer6", "layer6"});
  CHECK(rows.back()[1] == "200 B");
  CHECK(cuts_text(g, cuts, choice).c_str() ==
        doctest::Contains("201 cuts (complete only if the unknown sizes are the largest); --json"));

  const json fields = cuts_json(g, cuts, choice);
  CHECK(fields["front"].size() == 201);
  CHECK(fields["baseline"]["sent_partial"] == true);
  CHECK(fields["chosen"]["server"] == "shard-1");
}
