#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <fxgraph/boost/cut.hpp>
#include <fxgraph/config/plan_json.hpp>
#include <fxgraph/report/split_text.hpp>

namespace fxgraph {

/// What the reports of cuts need of a `device_cuts`, so that they need no Boost header.
template <class Cuts>
concept cut_list = requires(const Cuts& cuts, std::size_t index) {
  { cuts.baseline() } -> std::convertible_to<cut_point>;
  { cuts.front() } -> std::convertible_to<const std::vector<cut_point>&>;
  { cuts.cut(index) } -> std::same_as<device_cut>;
  { cuts.proven() } -> std::same_as<bool>;
};

/// A cut that was picked from the front, and the plan that was made from its shards.
struct cut_choice {
  std::optional<byte_count> device_budget{};
  device_cut cut{};
  plan steps{};
};

namespace detail {

inline constexpr std::size_t most_cut_rows = 40;

inline std::string sent_total(const cut_point& point) {
  return format_total({point.sent_bytes, point.unknown_sizes});
}

inline std::string sent_tensors(const graph& whole, const device_cut& cut) {
  std::string computed = crossings_of(whole, {.inputs = cut.sent});
  const auto inputs = static_cast<std::size_t>(std::ranges::count_if(
      cut.sent, [&](value_id id) { return whole.values[id].kind == value_kind::input; }));
  if (inputs == 0) return computed;
  return computed + (computed.empty() ? "" : ", ") + counted(inputs, "raw input");
}

inline std::vector<std::string> cut_row(const graph& whole, const device_cut& cut,
                                        const cut_point& baseline, bool is_chosen) {
  const bool comparable = cut.point.unknown_sizes == 0 && baseline.unknown_sizes == 0;
  return {is_chosen ? "*" : "",
          format_bytes(cut.point.device_bytes),
          format_bytes(cut.server_bytes),
          sent_total(cut.point),
          comparable ? format_share(cut.point.sent_bytes, baseline.sent_bytes) : "",
          cut.device ? span_of(whole, cut.parts[*cut.device]) : "nothing",
          sent_tensors(whole, cut)};
}

inline std::string sides_of(const cut_choice& choice) {
  const auto runs = [&](std::optional<shard_id> side) {
    return side ? choice.steps.shards[*side].model : "nothing";
  };
  return "the device runs " + runs(choice.cut.device) + ", the server " + runs(choice.cut.server);
}

inline std::string_view proof_of(const graph& whole, bool is_proven) {
  if (!is_proven) return " (unproven: there may be better between them)";
  const auto has_size = [](const value& each) { return each.bytes || !each.may_cross; };
  return std::ranges::all_of(whole.values, has_size)
             ? " (proved complete)"
             : " (complete only if the unknown sizes are the largest)";
}

inline json point_json(const cut_point& point) {
  return {{"device_bytes", point.device_bytes},
          {"sent_bytes", point.sent_bytes},
          {"sent_partial", point.unknown_sizes > 0}};
}

}  // namespace detail

/// A table of the cuts on the front, with `chosen` starred. A long front is sampled evenly.
table cut_table(const graph& whole, const cut_list auto& cuts, const cut_point& chosen) {
  table cells{{{""},
               {"Device", align::right},
               {"Server", align::right},
               {"Sent", align::right},
               {"Of input", align::right},
               {"On the device"},
               {"Tensors"}}};
  cells.bars_after = 4;
  const std::vector<cut_point>& front = cuts.front();
  const std::size_t stride = (front.size() - 1) / detail::most_cut_rows + 1;
  for (std::size_t i = 0; i < front.size(); ++i) {
    const bool is_chosen = front[i] == chosen;
    if (i % stride != 0 && i + 1 != front.size() && !is_chosen) continue;
    cells.rows.push_back(detail::cut_row(whole, cuts.cut(i), cuts.baseline(), is_chosen));
    cells.bars.push_back(front[i].sent_bytes);
  }
  return cells;
}

/// The front and the chosen cut, as `fxgraph cuts` prints them.
std::string cuts_text(const graph& whole, const cut_list auto& cuts, const cut_choice& choice,
                      const table_look& look = {}) {
  const table cells = cut_table(whole, cuts, choice.cut.point);
  std::string text = table_text(cells, look) + "\n";
  const auto add_line = [&](const char* label, const auto&... content) {
    text += label + printable(detail::concat(content...)) + "\n";
  };
  const std::size_t count = cuts.front().size();
  add_line("Input:   ", detail::sent_total(cuts.baseline()), " if it is sent raw");
  add_line("Front:   ", counted(count, "cut"), detail::proof_of(whole, cuts.proven()),
           cells.rows.size() < count ? "; --json lists them all" : "");
  for (const dim& assumed : choice.steps.dims) {
    if (assumed.size) add_line("Assumed: ", assumed.symbol, "=", *assumed.size);
  }
  if (const auto budget = choice.device_budget) {
    add_line("Budget:  ", format_bytes(*budget), " (", *budget, " bytes) on the device");
  }
  add_line("Chosen:  ", "* sends ", detail::sent_total(choice.cut.point), "; ",
           detail::sides_of(choice));
  return text;
}

/// The whole front and the chosen cut with its plan, as `fxgraph cuts --json` prints them.
json cuts_json(const graph& whole, const cut_list auto& cuts, const cut_choice& choice) {
  const auto model_of = [&](std::optional<shard_id> side) {
    return side ? json(choice.steps.shards[*side].model) : json();
  };
  json chosen = detail::point_json(choice.cut.point);
  chosen["server_bytes"] = choice.cut.server_bytes;
  chosen["sent"] = json_list(choice.cut.sent, [&](value_id id) { return whole.values[id].name; });
  chosen["device"] = model_of(choice.cut.device);
  chosen["server"] = model_of(choice.cut.server);
  return {{"baseline", detail::point_json(cuts.baseline())},
          {"front", json_list(cuts.front(), detail::point_json)},
          {"proven", cuts.proven()},
          {"device_budget", json_or_null(choice.device_budget)},
          {"chosen", chosen},
          {"plan", plan_json(choice.steps)}};
}

}  // namespace fxgraph
