#include "planning.hpp"

#include <fxgraph/formats/io/byte_source.hpp>
#include <fxgraph/split/strategies.hpp>

#include "lists.hpp"

template class fxgraph::splitter<fxgraph::graph>;

namespace fxgraph::cli {

any_strategy choose_strategy(const std::string& key, double effort) {
  const auto chosen = detail::lower_case(key.empty() ? default_strategy::key : key);
  return within("--strategy", [&] {
    return builtin_strategies{}.visit(chosen, [&](auto strategy) {
      if constexpr (requires { strategy.effort; }) strategy.effort = effort;
      return any_strategy(strategy);
    });
  });
}

std::string strategy_help() {
  return detail::concat("One of ", builtin_strategies::key_list(), " (", default_strategy::key,
                        ")");
}

std::vector<byte_count> parse_budgets(const std::string& text) {
  std::vector<byte_count> budgets;
  if (text.empty()) return budgets;
  const auto items = split_at_commas(text);
  for (const std::string& item : items) {
    // As a list, 1,024 or 1,5G would be read as something that nobody meant.
    if (items.size() > 1 && item.size() <= 3 &&
        item.find_first_not_of("0123456789") == std::string::npos) {
      throw input_error("--budget: '", text,
                        "' is ambiguous: commas part the budgets of successive shards, ",
                        "so give each a unit, as in 6GiB,2GiB, or write one size as 1.5G or 1024M");
    }
    budgets.push_back(within("--budget", [&] { return parse_bytes(item); }));
  }
  return budgets;
}

std::vector<option> cutting_arguments::cutting_options(std::vector<option> others) {
  const std::vector<option> own{
      {"--budget", &budgets, "SIZE[,SIZE]", "The most weight in each shard; the last size repeats"},
      {"--shards", &options.shards, "N", "Exactly N shards, as even as possible"},
      {"--strategy", &strategy, "NAME", strategy_help()},
      {"--effort", &effort, "FACTOR", "Scales how long best searches for a proof (1)"},
      {"--keep", &options.keep, "PATH", "Keep each matching module whole; * and ? match"},
      {"--cut-after", &options.cut_after, "NAME", "End a shard after this module or node"},
      {"--allow-oversized", &options.allow_oversized, "",
       "Give a node that is over the budget a shard of its own"}};
  others.insert(others.begin(), own.begin(), own.end());
  return others;
}

std::optional<partition> try_greedy(const splitter<graph>& prepared) {
  try {
    return prepared.run(greedy{});
  } catch (const budget_error&) {
    return std::nullopt;
  }
}

partition split_with(const any_strategy& strategy, const graph& whole,
                     const split_options& options) {
  return splitter(whole, options).run(strategy);
}

}  // namespace fxgraph::cli
