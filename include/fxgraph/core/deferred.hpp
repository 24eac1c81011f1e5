#pragma once

#include <type_traits>

namespace fxgraph::detail {

/// `T`, but known only once the template on `Owner` is used. A container is slow to compile, and
/// one that does not depend on `Owner` would be charged to every file that includes fxgraph.
template <class Owner, class T>
using deferred = std::conditional_t<true, std::type_identity<T>, Owner>::type;

}  // namespace fxgraph::detail
