// A command like `fxgraph analyze` that knows two more analyzers. It is a project of its own.

// [command]
#include <fxgraph/analysis/query.hpp>
#include <fxgraph/report/analyze_main.hpp>

struct wide_nodes {
  static constexpr std::string_view key = "wide_nodes";
  std::size_t least = 3;
  std::vector<std::string> names{};

  void settings(auto&& setting) { setting("least", least); }
  void on_node(const auto& node) {
    if (node.inputs().size() >= least) names.emplace_back(node.name());
  }
  const auto& result() const { return names; }
};

int main(int argc, char** argv) {
  using namespace fxgraph;
  const auto largest = with_key<"largest">(each_weight.measure(of::bytes, accumulators::top(3)));
  return analyze_main(argc, argv, builtin_analyzers().with(wide_nodes{}, largest));
}
// [/command]
