add_executable(fxgraph_fuzzer main.cpp model_targets.cpp mutate.cpp text_targets.cpp use_model.cpp)
set_target_properties(fxgraph_fuzzer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(fxgraph_fuzzer PRIVATE fxgraph::report)
target_include_directories(fxgraph_fuzzer PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(fxgraph_fuzzer PRIVATE FXGRAPH_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(fxgraph_fuzzer PRIVATE -fsanitize=fuzzer
  -fsanitize-coverage-ignorelist=${CMAKE_CURRENT_SOURCE_DIR}/unwatched.txt)
target_link_options(fxgraph_fuzzer PRIVATE -fsanitize=fuzzer)
