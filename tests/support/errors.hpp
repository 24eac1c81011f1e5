#pragma once

#include <doctest/doctest.h>

/// Checks that an expression throws `type`, with `text` somewhere in its message.
#define CHECK_REFUSES(expression, type, text) \
  CHECK_THROWS_WITH_AS(static_cast<void>(expression), doctest::Contains(text), type)
