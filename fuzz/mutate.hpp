#pragma once

#include <cstddef>
#include <random>
#include <string>

namespace fuzz {

using dice = std::minstd_rand;

/// A small change. Changed bytes alone would seldom get past a checksum, a length or JSON's syntax,
/// so zip files, JSON and protobuf messages are mostly changed by their parts.
std::string mutate(std::string bytes, dice& random);

}  // namespace fuzz
