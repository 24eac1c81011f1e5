// fxgraph needs C++23: compile with GCC 16 and -std=c++23.
#include <fxgraph/formats/model.hpp>
