#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <fxgraph/boost/cut.hpp>
#include <fxgraph/boost/cut_search.hpp>

namespace fxgraph {

/// What `device_cuts` must keep together, and how long it may search.
struct cut_options {
  /// Module paths, with `*` and `?`. Each module that matches stays on one side.
  std::vector<std::string> keep{};
  /// The most steps to spend on scanning every cut.
  std::uint64_t work = 50'000'000;
};

/// The ways to share a graph between a device, which has the inputs, and a server, which must end
/// up with the outputs. Nothing flows back. Fewer unknown sizes beat fewer bytes. The graph must
/// outlive this.
template <computation_graph G>
class device_cuts {
 public:
  /// Takes a maximum flow and at most `options.work` steps; past that, about two more flows for
  /// each corner of the hull. Throws what `splitter` throws.
  explicit device_cuts(const G& graph, const cut_options& options = {})
      : prepared_(graph, {.budgets = {max_bytes}, .keep = options.keep}) {
    std::tie(problem_, unknown_cost_) = detail::cut_problem_builder<G>(prepared_).build();
    const traffic_cost raw_input = problem_.written_costs()[detail::cut_problem::source];
    baseline_ = point_of({0, raw_input});
    found_ = detail::cut_front(raw_input);
    problem_ = detail::reduce_cuts(std::move(problem_));
    proven_ = detail::scan_ideals(problem_, found_, work_cap(options.work));
    if (!proven_) detail::scan_hull_and_prefixes(problem_, found_);
    list_front();
  }
  explicit device_cuts(const G&& temporary, const cut_options& = {}) = delete;

  /// Sending the raw input, and running everything on the server.
  const cut_point& baseline() const { return baseline_; }

  /// By rising weight from zero, the cuts that send less than any lighter one.
  const std::vector<cut_point>& front() const { return front_; }

  /// Whether the front is whole. If not, it still has every corner of its convex hull, among them
  /// the cut that sends least of all.
  bool proven() const { return proven_; }

  /// The cut at `front()[index]`. Each shard's budget is its own weight. Linear.
  device_cut cut(std::size_t index) const { return cut_along(trails_.at(index)); }

  /// The cut on the front that sends least with at most `budget` on the device. There is always
  /// one, since the device may be left empty. Linear.
  device_cut cheapest(byte_count budget = max_bytes) const {
    const auto over = std::ranges::upper_bound(front_, budget, {}, &cut_point::device_bytes);
    return cut(static_cast<std::size_t>(over - front_.begin()) - 1);
  }

 private:
  using trail_id = detail::cut_front::trail_id;

  cut_point point_of(detail::cut_figures figures) const {
    return {figures.weight, static_cast<byte_count>(figures.cost % unknown_cost_),
            static_cast<std::size_t>(figures.cost / unknown_cost_)};
  }

  void list_front() {
    if (!proven_) reweigh_front();
    for (const auto& [weight, step] : found_.steps()) {
      front_.push_back(point_of({weight, step.cost}));
      trails_.push_back(step.trail);
    }
  }

  /// A scan that was cut short may have charged the device for a constant that it never reads.
  void reweigh_front() {
    for (const auto& [weight, step] : std::map(found_.steps())) {
      const detail::cut_figures figures{cut_along(step.trail).point.device_bytes, step.cost};
      if (found_.is_improved_by(figures)) found_.insert(figures, step.trail);
    }
  }

  device_cut cut_along(trail_id trail) const {
    const std::vector<bool> marked = found_.tasks_on(trail, problem_.task_count());
    const std::vector<bool>& constant = prepared_.problem().constant;
    device_cut result;
    for (task_id task = 0; task < constant.size(); ++task) {
      if (!constant[task] && marked[problem_.holder[task]]) result.device = 0;
    }
    std::vector<shard_id> shard_of(constant.size(), copied);
    for (task_id task = 0; task < constant.size(); ++task) {
      if (constant[task]) continue;
      if (marked[problem_.holder[task]]) {
        shard_of[task] = 0;
      } else {
        shard_of[task] = result.device ? 1 : 0;
        result.server = shard_of[task];
      }
    }
    result.parts = prepared_.accept(std::move(shard_of));
    for (shard& part : result.parts.shards) part.budget = part.weight_bytes;
    measure(result);
    return result;
  }

  /// Reads the figures off the verified shards, not the search.
  void measure(device_cut& result) const {
    const auto& layout = prepared_.layout();
    std::vector<bool> crosses(layout.graph.value_count());
    for (const value_id id : layout.outputs) crosses[id] = layout.wires.writer[id] == no_id;
    if (result.device) {
      result.point.device_bytes = result.parts[*result.device].weight_bytes;
      for (const value_id id : result.parts[*result.device].outputs) crosses[id] = true;
    }
    if (result.server) {
      result.server_bytes = result.parts[*result.server].weight_bytes;
      for (const value_id id : result.parts[*result.server].inputs) crosses[id] = true;
    }
    for (const auto value : layout.graph.values()) {
      if (!crosses[value.id()] || !detail::must_be_sent(value)) continue;
      result.sent.push_back(value.id());
      result.point.sent_bytes += value.bytes().value_or(0);
      result.point.unknown_sizes += value.bytes() ? 0U : 1U;
    }
  }

  splitter<G> prepared_;
  detail::cut_problem problem_;
  traffic_cost unknown_cost_ = 1;
  detail::cut_front found_{0};
  cut_point baseline_;
  std::vector<cut_point> front_;
  std::vector<trail_id> trails_;
  bool proven_ = false;
};

}  // namespace fxgraph
