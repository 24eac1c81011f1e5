# Each NAME.cpp is a program. It runs from the project's root, and must print exactly NAME.txt.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(example_${name} ${source})
  target_compile_options(example_${name} PRIVATE -O0)
  target_link_libraries(example_${name} PRIVATE fxgraph::boost fxgraph::report)
  add_test(NAME example_${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMAND ${CMAKE_COMMAND} -Dprogram=$<TARGET_FILE:example_${name}>
      -Dexpected=${CMAKE_CURRENT_SOURCE_DIR}/${name}.txt -P ${PROJECT_SOURCE_DIR}/tests/check_output.cmake)
endforeach()
