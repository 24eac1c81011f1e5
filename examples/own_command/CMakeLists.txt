# cmake -S . -B build -DFXGRAPH_SOURCE=path/to/fxgraph && cmake --build build
cmake_minimum_required(VERSION 4.4)
project(own_command LANGUAGES CXX)

set(FXGRAPH_ALL_LAYERS ON)
set(FXGRAPH_COMMAND OFF)
add_subdirectory(${FXGRAPH_SOURCE} fxgraph)

add_executable(own_command main.cpp)
target_link_libraries(own_command PRIVATE fxgraph::report)
