#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include <fxgraph/core/ids.hpp>
#include <fxgraph/core/text.hpp>

namespace fxgraph {

/// The base of every exception that fxgraph throws. The parts of the message are joined.
class error : public std::runtime_error {
 public:
  template <detail::text_part... Parts>
  explicit error(const Parts&... parts) : std::runtime_error(detail::concat(parts...)) {}
};

/// The error for a malformed graph, file or argument. The message gives the place and the cause.
class input_error : public error {
 public:
  using error::error;
};

/// The error for a graph that has no order in which to run.
class cycle_error : public input_error {
 public:
  cycle_error(node_id on_cycle, const std::string& label)
      : input_error("the graph has a cycle through node ", label), node(on_cycle) {}

  node_id node;  ///< One that is on the cycle.
};

/// The error for sound input of which something is asked that cannot be met.
class constraint_error : public error {
 public:
  using error::error;
};

/// The error for a budget that no split fits.
class budget_error : public constraint_error {
 public:
  budget_error(const std::string& message, std::uint64_t least)
      : constraint_error(message), least_budget(least) {}

  /// The smallest budget that works when every shard is given it.
  std::uint64_t least_budget;
};

/// The error for a partition that breaks a rule of splitting. The strategy that proposed it is at
/// fault.
class partition_error : public error {
 public:
  using error::error;
};

/// The error for a file that the system refused to read or write.
class io_error : public error {
 public:
  using error::error;
};

}  // namespace fxgraph
