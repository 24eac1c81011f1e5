#include <doctest/doctest.h>

#include <fxgraph/core/shape.hpp>

#include "support/errors.hpp"
#include "support/graphs.hpp"

using namespace fxgraph;

TEST_CASE("sizes are read in powers of 1,024, however they are spelt") {
  for (const char* text : {"268435456", "256MiB", "256 mb", "256M", " 256Mi\n", "0.25G", ".25gib",
                           "262144 kbytes", "268435456 B"}) {
    CAPTURE(text);
    CHECK(parse_bytes(text) == 268'435'456);
  }
  CHECK(parse_bytes("1.5G") == 1536_MiB);
  CHECK(parse_bytes("2T") == 2048_GiB);
  CHECK(parse_bytes("0") == 0);
  CHECK(parse_bytes("1.0009K") == 1_KiB);
  CHECK(parse_bytes("0.99999999999999999999999999T") == 1024_GiB - 1);
}

TEST_CASE("what is not a size is refused, and quoted") {
  for (const char* text : {"", "MiB", "-1", "1.5", "1..5K", "1e6", "1,024", "2KK", "3ib", ".K",
                           "1 2", "4 MiB x", "0x10"}) {
    CHECK_REFUSES(parse_bytes(text), input_error, detail::concat("'", text, "' is not").c_str());
  }
}

TEST_CASE("no arithmetic on sizes wraps around") {
  CHECK(parse_bytes("1048576T") == max_bytes);
  CHECK_REFUSES(parse_bytes("1048576.1T"), input_error, "1 EiB");
  CHECK_REFUSES(parse_bytes("18446744073709551617"), input_error, "1 EiB");
  CHECK(checked_sum(max_bytes - 1, 1) == max_bytes);
  CHECK_THROWS_AS(checked_sum(max_bytes, 1), input_error);
  CHECK_THROWS_AS(checked_sum(UINT64_MAX, 2), input_error);
  CHECK(checked_product(0, UINT64_MAX) == 0);
  CHECK_THROWS_AS(checked_product(4_GiB, 4_GiB), input_error);
  CHECK_THROWS_AS(element_count({4_GiB, 4_GiB}), input_error);
  CHECK_THROWS_AS(tensor_bytes(dtype::float64, {max_bytes}), input_error);
}

TEST_CASE("a printed size is enough as a budget, and within a hundredth") {
  CHECK(format_bytes(0) == "0 B");
  CHECK(format_bytes(1023) == "1023 B");
  CHECK(format_bytes(3_KiB) == "3 KiB");
  CHECK(format_bytes(3_KiB + 1) == "3.01 KiB");
  CHECK(format_bytes(1536_KiB) == "1.50 MiB");
  CHECK(format_bytes(max_bytes) == "1048576 TiB");
  support::dice roll(1);
  for (int i = 0; i < 2000; ++i) {
    const byte_count bytes = byte_count{roll.below(1U << 30)} << 20 >> roll.below(50) | 1;
    const byte_count read = parse_bytes(format_bytes(bytes));
    CHECK((read >= bytes && read - bytes <= bytes / 100));
  }
}

TEST_CASE("every dtype is found by its name") {
  for (unsigned i = 0; i <= static_cast<unsigned>(dtype::float4_e2m1fn_x2); ++i) {
    CHECK(dtype_named(name_of(static_cast<dtype>(i))) == static_cast<dtype>(i));
  }
  CHECK(name_of(dtype::bfloat16) == "bfloat16");
  CHECK(name_of(dtype::quint2x4) == "quint2x4");
  CHECK(!dtype_named("float"));
  CHECK(bits_of(dtype::boolean) == 8U);
  CHECK(bits_of(dtype::complex128) == 128U);
  CHECK(!bits_of(dtype::string));
}

TEST_CASE("elements narrower than a byte are packed, and rounded up once") {
  CHECK(tensor_bytes(dtype::int4, {7}) == 4U);
  CHECK(tensor_bytes(dtype::uint2, {3, 3}) == 3U);
  CHECK(tensor_bytes(dtype::float6_e2m3fn, {11}) == 9U);
  CHECK(tensor_bytes(dtype::float32, {}) == 4U);
}

TEST_CASE("an unknown dimension or dtype gives an unknown size, unless the tensor is empty") {
  CHECK(!tensor_bytes(dtype::float32, {2, -1}));
  CHECK(!tensor_bytes(dtype::unknown, {2}));
  CHECK(tensor_bytes(dtype::float32, {-1, 0}) == 0U);
  CHECK(tensor_bytes(dtype::float32, {dim("batch", 2), 3}) == 24U);
  CHECK(format_shape({dim("batch", 2), 3, -1}) == "[batch, 3, ?]");
  CHECK(format_shape({}) == "[]");
}
