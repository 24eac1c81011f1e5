#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include <doctest/doctest.h>

#include <fxgraph/analysis/samples.hpp>

namespace {
struct packet {
  std::size_t payload;
};
struct unmeasured {};
}  // namespace

template <>
struct fxgraph::sample_traits<packet> {
  static byte_count bytes(const packet& sent) { return 20 + sent.payload; }
};

static_assert(!fxgraph::serializable<std::vector<unmeasured>>);
static_assert(!fxgraph::sample_analyzer<fxgraph::file_size_accumulator, std::string>);
static_assert(fxgraph::is_analyzable<fxgraph::analyzable<fxgraph::file_size_analyzer>>);
static_assert(!fxgraph::is_analyzable<std::string>);

TEST_CASE("an object is as large as its content") {
  using fxgraph::serialized_size;
  CHECK(serialized_size("abc") == 3);
  CHECK(serialized_size(std::string("a\0b", 3)) == 3);
  CHECK(serialized_size(std::vector<std::byte>(7)) == 7);
  CHECK(serialized_size(std::list<std::uint16_t>(7)) == 14);
  CHECK(serialized_size(std::map<std::string, std::vector<std::string>>{{"ab", {"c", "de"}}}) == 5);
  CHECK(serialized_size(std::tuple(1.0F, std::vector<packet>{{1}, {2}})) == 47);
}

TEST_CASE("the wrapper measures only while it is on, and keeps its settings when cleared") {
  fxgraph::analyzable sizes(fxgraph::file_size_analyzer{fxgraph::size_unit::B});
  sizes.analyze("before");
  CHECK_FALSE(sizes.is_active());
  sizes.activate();
  CHECK(sizes.is_active());
  sizes.analyze("ab");
  sizes.analyze(std::vector<char>(6));
  sizes.deactivate();
  sizes.analyze("after");
  CHECK(sizes.summarize().count == 2);
  CHECK(sizes.summarize().mean == 4);
  CHECK(sizes.summarize().deviation == 2);
  sizes.clear();
  CHECK(sizes.summarize().count == 0);
  CHECK(sizes.summarize().unit == fxgraph::size_unit::B);
}

TEST_CASE("given sizes are in bytes, and reported in KB by default") {
  fxgraph::analyzable sizes(fxgraph::file_size_accumulator{},
                            fxgraph::file_size_accumulator{fxgraph::size_unit::MB});
  sizes.activate();
  sizes.analyze(1024);
  sizes.analyze(3072.0);
  const auto [small, large] = sizes.summarize();
  CHECK(small.mean == 2);
  CHECK(large.deviation == 1.0 / 1024);
}
