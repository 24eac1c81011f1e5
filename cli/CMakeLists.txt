find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(fxgraph_command ${sources})
set_target_properties(fxgraph_command PROPERTIES
  OUTPUT_NAME fxgraph RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_definitions(fxgraph_command PRIVATE FXGRAPH_VERSION="${PROJECT_VERSION}")
target_compile_options(fxgraph_command PRIVATE ${fxgraph_warnings} $<$<CONFIG:Release>:-O2>)
target_link_libraries(fxgraph_command PRIVATE
  fxgraph::boost fxgraph::report CLI11::CLI11 fmt::fmt-header-only)
