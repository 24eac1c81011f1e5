#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <fxgraph/config/analyzer_list.hpp>
#include <fxgraph/config/builtin_analyzers.hpp>
#include <fxgraph/formats/sample_file.hpp>
#include <fxgraph/report/duplicate_weights.hpp>
#include <fxgraph/report/result_text.hpp>

namespace fxgraph {

/// The arguments of `fxgraph analyze`.
struct analysis_request {
  std::vector<std::string> files{};
  /// Without these or `config`, every analyzer of graphs that does not read weights.
  std::vector<std::string> keys{};
  std::string config{};  ///< The path of a JSON file.
  std::string method{};
  bool list = false;
  bool as_json = false;
  table_look look{};
};

/// A function that opens the model at a path, such as `load_model`.
using model_loader = std::function<model(const std::string& path)>;

namespace detail {

template <class A>
constexpr std::string_view summary_of() {
  if constexpr (requires { std::string_view(A::summary); }) return A::summary;
  return {};
}

json catalogue_of(const auto& known) {
  json rows = json::array();
  known.for_each([&]<class A>(const A& entry) {
    rows.push_back({{"key", A::key},
                    {"takes", analyzer<A, graph> ? "a graph" : "samples"},
                    {"gives", summary_of<A>()},
                    {"arguments", setting_list(entry)}});
  });
  return rows;
}

struct chosen_analyzers {
  analyzer_list<> of_graphs;
  sample_analyzer_list<sample_file> of_samples;

  template <class A>
  void operator()(A chosen) {
    if constexpr (analyzer<A, graph>) {
      of_graphs.add(std::move(chosen));
    } else if constexpr (sample_analyzer<A, sample_file>) {
      of_samples.add(std::move(chosen));
    } else {
      explain_analyzer<A, graph>();
    }
  }
};

chosen_analyzers choose_analyzers(const auto& known, const analysis_request& request) {
  chosen_analyzers chosen;
  if (!request.config.empty()) {
    const auto text = byte_source::open(request.config);
    within(request.config, [&] { for_each_configured(known, text.bytes(), chosen); });
  }
  for (const std::string& key : request.keys) within("--with", [&] { known.visit(key, chosen); });
  if (!request.config.empty() || !request.keys.empty()) return chosen;
  known.for_each([&]<class A>(const A& entry) {
    if (analyzer<A, graph> && !std::is_same_v<A, duplicate_weights>) chosen(entry);
  });
  return chosen;
}

/// Whether the analyzer called `key` looks at nodes, and at no weights or values.
bool needs_nodes(const auto& known, const std::string& key) {
  bool needs = false;
  known.for_each([&]<class A>(const A&) {
    if constexpr (takes_nodes<A, graph> && !takes_weights<A, graph> && !takes_values<A, graph>) {
      needs = needs || A::key == key;
    }
  });
  return needs;
}

inline std::string findings_text(const json& findings, bool names_files, const table_look& look) {
  std::string text;
  for (const json& found : findings) {
    auto title = found["key"].get<std::string>();
    if (names_files && found.contains("file")) title += " of " + found["file"].get<std::string>();
    text += concat(text.empty() ? "" : "\n", printable(title), "\n",
                   indented(result_text(found["result"], indented(look))));
  }
  return text;
}

}  // namespace detail

/// What `fxgraph analyze` prints, for the analyzers of `base` and `duplicate_weights`. Analyzers of
/// graphs run on each file, and those of samples over all the files together. The JSON is a list of
/// `{"key", "result"}`, with a `"file"` for the former. One that looks only at nodes gives null for
/// a checkpoint. Throws `input_error` and `io_error`.
template <class... Entries>
std::string run_analysis(const registry<Entries...>& base, const analysis_request& request,
                         const model_loader& load) {
  model loaded;
  const auto known = base.with(duplicate_weights(loaded));
  if (request.list) {
    const json rows = detail::catalogue_of(known);
    return request.as_json ? json_text(rows) : result_text(rows, request.look);
  }
  auto [of_graphs, of_samples] = detail::choose_analyzers(known, request);
  if (request.files.empty()) throw input_error("name a file to analyze, or give --list");
  if (of_graphs.empty() && of_samples.empty()) {
    throw input_error(request.config, " is an empty list");
  }

  json findings = json::array();
  const auto analyze_file = [&](const analyzer_list<>& chosen, const std::string& path) {
    loaded = load(path);
    const graph& source = loaded.select(request.method).graph;
    for (json& found : within(path, [&] { return analyze(source, chosen); })) {
      if (is_checkpoint(source) && detail::needs_nodes(known, found["key"])) {
        found["result"] = nullptr;
      }
      found["file"] = path;
      findings.push_back(std::move(found));
    }
  };
  if (!of_graphs.empty()) {
    for (const std::string& path : request.files) analyze_file(of_graphs, path);
  }
  if (!of_samples.empty()) {
    const auto samples = list_samples(request.files);
    if (samples.empty()) throw input_error(request.files.front(), ": the folder holds no file");
    for (const sample_file& sample : samples) of_samples.on_sample(sample);
    for (json& found : of_samples.result()) findings.push_back(std::move(found));
  }
  return request.as_json ? json_text(findings)
                         : detail::findings_text(findings, request.files.size() > 1, request.look);
}

}  // namespace fxgraph
