#pragma once

// The build reads the version from here. These are macros so that `#if` can test them.
// NOLINTBEGIN(modernize-macro-to-enum)
#define FXGRAPH_VERSION_MAJOR 0
#define FXGRAPH_VERSION_MINOR 1
#define FXGRAPH_VERSION_PATCH 0
// NOLINTEND(modernize-macro-to-enum)
