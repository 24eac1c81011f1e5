#pragma once

#include <version>

// Included beneath the readers and the reports, so that an old standard gets a plain first error.
#if __cplusplus <= 202002L || !defined(__cpp_lib_containers_ranges)
#error "Beyond its core, fxgraph needs C++23: compile with GCC 16 and -std=c++23."
#endif
