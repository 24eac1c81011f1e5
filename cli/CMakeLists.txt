find_package(CLI11 REQUIRED)
include(../cmake/operator-list.cmake)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(fxgraph_command ${sources})
add_executable(fxgraph::command ALIAS fxgraph_command)
set_target_properties(fxgraph_command PROPERTIES EXPORT_NAME command
  OUTPUT_NAME fxgraph RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_definitions(fxgraph_command PRIVATE FXGRAPH_VERSION="${PROJECT_VERSION}")
target_compile_options(fxgraph_command PRIVATE ${fxgraph_warnings} $<$<CONFIG:Release>:-O2>)

include(page/embed.cmake)
fxgraph_embed_page(${CMAKE_CURRENT_SOURCE_DIR}/page ${CMAKE_CURRENT_BINARY_DIR}/page_text.hpp)
target_include_directories(fxgraph_command PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# Loading these as shared libraries takes longer than most commands do.
option(FXGRAPH_STATIC_RUNTIME "Link the C++ runtime and yaml-cpp into the command" ON)
if(FXGRAPH_STATIC_RUNTIME)
  find_library(FXGRAPH_YAML_ARCHIVE libyaml-cpp.a REQUIRED)
  target_link_libraries(fxgraph_command PRIVATE ${FXGRAPH_YAML_ARCHIVE})
  target_link_options(fxgraph_command PRIVATE -static-libstdc++ -static-libgcc LINKER:--as-needed)
endif()
target_link_libraries(fxgraph_command PRIVATE fxgraph::boost fxgraph::report CLI11::CLI11)
