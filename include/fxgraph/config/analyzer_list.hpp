#pragma once

#include <any>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fxgraph/analysis/analyze.hpp>
#include <fxgraph/analysis/registry.hpp>
#include <fxgraph/analysis/samples.hpp>
#include <fxgraph/config/settings.hpp>
#include <fxgraph/core/graph.hpp>

namespace fxgraph {
namespace detail {

/// Analyzers of any types, behind two function pointers each.
template <class Input>
class erased_analyzers {
 public:
  bool empty() const { return entries_.empty(); }

  /// `[{"key": ..., "result": ...}]`, in the order of adding.
  json result() const {
    return json_list(entries_, [](const entry& each) {
      return json{{"key", each.key}, {"result", each.report(each.state)}};
    });
  }

 protected:
  struct entry {
    std::string_view key;
    std::any state;
    void (*feed)(std::any&, const Input&);
    json (*report)(const std::any&);
  };

  void feed_all(const Input& input) {
    for (entry& each : entries_) each.feed(each.state, input);
  }

  std::vector<entry> entries_;
};

}  // namespace detail

/// Analyzers of a graph that were chosen at run time. The list is itself an analyzer. Each one
/// walks the graph in a loop that was compiled for it, so no node costs an indirect call.
template <computation_graph G = graph>
class analyzer_list : public detail::erased_analyzers<G> {
 public:
  template <class A>
  static constexpr bool accepts = analyzer<A, G>;

  template <analyzer<G> A>
  void add(A added) {
    using state = std::pair<A, json>;
    this->entries_.push_back(
        {A::key, state(std::move(added), json()),
         [](std::any& held, const G& source) {
           auto& [fresh, found] = std::any_cast<state&>(held);
           found = result_json(analyze(source, fresh));
         },
         [](const std::any& held) { return std::any_cast<const state&>(held).second; }});
  }

  void on_graph(const graph_view<G>& graph) { this->feed_all(graph.base()); }
};

/// Analyzers of samples of one type that were chosen at run time. The list is itself a sample
/// analyzer.
template <class Sample>
class sample_analyzer_list : public detail::erased_analyzers<Sample> {
 public:
  template <class A>
  static constexpr bool accepts = sample_analyzer<A, Sample>;

  template <sample_analyzer<Sample> A>
  void add(A added) {
    this->entries_.push_back(
        {A::key, std::move(added),
         [](std::any& held, const Sample& sample) { std::any_cast<A&>(held).on_sample(sample); },
         [](const std::any& held) { return result_json(std::any_cast<A>(held).result()); }});
  }

  void on_sample(const Sample& sample) { this->feed_all(sample); }
};

/// Calls `use(analyzer)` for each item of `[{"key": ..., "kwargs": {...}}]`, with the registry's
/// entry under those settings. Throws `input_error` with the place, listing what is valid there.
template <class... Entries>
void for_each_configured(const registry<Entries...>& known, std::string_view config, auto&& use) {
  const json_document document(config);
  for (const json_view item : document.root().items()) {
    for (const json_view field : item.members()) {
      if (field.key() == "key" || field.key() == "kwargs") continue;
      item.fail("'", field.key(), "' is not one of: key, kwargs");
    }
    const std::string_view key = item["key"].string();
    if (!known.contains(key)) item["key"].fail("'", key, "' is not one of: ", known.key_list());
    const auto kwargs = item.find("kwargs");
    known.visit(key, [&](const auto& entry) { use(kwargs ? configured(entry, *kwargs) : entry); });
  }
}

/// The `analyzer_list` or `sample_analyzer_list` that `config` describes. Also throws `input_error`
/// for an analyzer that does not take what the list is given.
template <class List = analyzer_list<>, class... Entries>
List make_analyzers(const registry<Entries...>& known, std::string_view config) {
  List list;
  for_each_configured(known, config, [&]<class A>(const A& chosen) {
    if constexpr (List::template accepts<A>) {
      list.add(chosen);
    } else {
      std::string valid;
      ((valid += List::template accepts<Entries> ? detail::concat(", ", Entries::key) : ""), ...);
      throw input_error("'", A::key, "' does not take this kind of input; these do: ",
                        valid.empty() ? "none" : valid.substr(2));
    }
  });
  return list;
}

}  // namespace fxgraph
