# Built by ../running.py.
cmake_minimum_required(VERSION 4.4)
project(executor_benchmark LANGUAGES CXX)

add_subdirectory(../../examples/onnx_runtime example EXCLUDE_FROM_ALL)
add_executable(measure measure.cpp)
target_link_libraries(measure PRIVATE onnx_backend)
