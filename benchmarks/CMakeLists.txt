# Built only on request, by scripts/benchmark.
file(GLOB sources CONFIGURE_DEPENDS library/*.cpp)
add_executable(library_benchmark EXCLUDE_FROM_ALL ${sources})
target_include_directories(library_benchmark PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(library_benchmark PRIVATE fxgraph::boost fxgraph::report)
