#include <doctest/doctest.h>

#include <cstdint>
#include <initializer_list>
#include <limits>
#include <string>

#include <fxgraph/formats/convert/parity.hpp>
#include <fxgraph/formats/io/process.hpp>

#include "support/errors.hpp"

using namespace fxgraph;

namespace {

template <class Number>
std::string raw(std::initializer_list<Number> numbers) {
  return {reinterpret_cast<const char*>(numbers.begin()), numbers.size() * sizeof(Number)};
}

}  // namespace

TEST_CASE("parity allows a hundredth of the source's number and a thousandth") {
  const auto source = raw({100.0F, 0.0F});
  CHECK(largest_error(dtype::float32, source, raw({101.0F, 0.0009F})) == 1);
  CHECK_REFUSES(largest_error(dtype::float32, source, raw({101.01F, 0.0F})), constraint_error,
                "element 0");
  CHECK_REFUSES(largest_error(dtype::float32, source, raw({100.0F, -0.0011F})), constraint_error,
                "element 1");
  const auto endless = raw({std::numeric_limits<double>::infinity()});
  CHECK_REFUSES(largest_error(dtype::float64, endless, endless), constraint_error, "not finite");
  CHECK_REFUSES(largest_error(dtype::int32, raw({7, 1000}), raw({7, 1001})), constraint_error,
                "element 1");
  CHECK(largest_error(dtype::float32, "", "") == 0);
}

TEST_CASE("parity reads 16-bit numbers") {
  using half = std::uint16_t;
  CHECK(largest_error(dtype::float16, raw<half>({0xBC00}), raw<half>({0xBC01})) == 0x1p-10);
  CHECK(largest_error(dtype::float16, raw<half>({0x8001}), raw<half>({0x0001})) == 0x1p-23);
  CHECK(largest_error(dtype::bfloat16, raw<half>({0x3F80}), raw<half>({0x3F81})) == 0x1p-7);
  CHECK_REFUSES(largest_error(dtype::float16, raw<half>({0}), raw<half>({0x7C00})),
                constraint_error, "not finite");
}

TEST_CASE("a program gets its words as they are") {
  const std::chrono::minutes limit(1);
  platform::run_program({"test", "$HOME; a", "=", "$HOME; a"}, limit);
  CHECK_REFUSES(platform::run_program({"test", "*", "=", "a"}, limit), constraint_error,
                "status 1");
  CHECK_REFUSES(platform::run_program({"true; true"}, limit), io_error, "cannot start");
}
