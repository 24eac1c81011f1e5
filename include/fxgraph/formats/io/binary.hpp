#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <fxgraph/core/error.hpp>

namespace fxgraph {

/// Reads little-endian fields in turn. Reading past the end throws `input_error`, naming `what`.
class binary_reader {
 public:
  binary_reader(std::string_view bytes, const char* what) : bytes_(bytes), what_(what) {}

  std::size_t position() const { return position_; }
  std::string_view rest() const { return bytes_.substr(position_); }

  std::string_view take(std::uint64_t count) {
    if (count > rest().size()) {
      throw input_error(what_, " is cut off or damaged: it needs ", count, " bytes at its byte ",
                        position_, " and has ", rest().size());
    }
    position_ += count;
    return bytes_.substr(position_ - count, count);
  }

  template <std::integral Number>
  Number read() {
    const std::string_view field = take(sizeof(Number));
    std::uint64_t number = 0;
    for (auto i = field.size(); i-- > 0;)
      number = number << 8 | static_cast<unsigned char>(field[i]);
    return static_cast<Number>(number);
  }

 private:
  std::string_view bytes_;
  const char* what_;
  std::size_t position_ = 0;
};

/// Appends each number to `bytes` as a little-endian `Field`.
template <std::unsigned_integral Field>
void append_fields(std::string& bytes, std::integral auto... numbers) {
  for (const std::uint64_t number : {static_cast<std::uint64_t>(numbers)...}) {
    for (std::size_t i = 0; i < sizeof(Field); ++i) bytes += static_cast<char>(number >> 8 * i);
  }
}

}  // namespace fxgraph
