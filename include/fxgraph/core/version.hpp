#pragma once

// The build reads the version from here. These are macros so that `#if` can test them.
// NOLINTBEGIN(modernize-macro-to-enum)
/// The major number of the version.
#define FXGRAPH_VERSION_MAJOR 0
/// The minor number of the version.
#define FXGRAPH_VERSION_MINOR 1
/// The patch number of the version.
#define FXGRAPH_VERSION_PATCH 0
// NOLINTEND(modernize-macro-to-enum)
