find_package(doctest REQUIRED)

add_library(test_main STATIC main.cpp support/files.cpp)
target_compile_options(test_main PRIVATE -O0)
target_link_libraries(test_main PUBLIC doctest::doctest fxgraph::boost fxgraph::report)
target_compile_options(test_main PUBLIC -Wno-cpp)  # Debian's doctest includes <ciso646>.
target_include_directories(test_main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(test_main PUBLIC
  DOCTEST_CONFIG_SUPER_FAST_ASSERTS FXGRAPH_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# Each folder of *_test.cpp files is one program, named after the folder.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH folder)
  string(REPLACE "/" "_" name "test_${folder}")
  if(NOT TARGET ${name})
    add_executable(${name})
    # Files of a folder share most of their templates, so they compile far faster together.
    set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
    target_link_libraries(${name} PRIVATE test_main)
    # Compiling takes far longer than running.
    target_compile_options(${name} PRIVATE -O0)
    add_test(NAME ${name} COMMAND ${name})
  endif()
  target_sources(${name} PRIVATE ${source})
endforeach()

target_compile_options(test_best PRIVATE -O1)  # Not so for its brute force.

find_package(Boost REQUIRED COMPONENTS graph)  # Its reader of GraphML is not header-only.
target_link_libraries(test_report PRIVATE Boost::graph)

# Each file of mistakes/ must fail to compile, briefly, with the sentence on its first line.
file(GLOB mistakes CONFIGURE_DEPENDS mistakes/*.cpp)
foreach(source IN LISTS mistakes)
  cmake_path(GET source STEM name)
  add_test(NAME mistake_${name} COMMAND ${CMAKE_COMMAND} -Dcompiler=${CMAKE_CXX_COMPILER}
    -Dsource=${source} -Droot=${PROJECT_SOURCE_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/check_mistake.cmake)
endforeach()
