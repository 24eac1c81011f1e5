# cmake -S . -B build -DCMAKE_PREFIX_PATH=path/to/onnxruntime && cmake --build build
cmake_minimum_required(VERSION 4.4)
project(run_onnx LANGUAGES CXX)

set(FXGRAPH_SOURCE ${CMAKE_CURRENT_SOURCE_DIR}/../.. CACHE PATH "Where fxgraph is")
set(FXGRAPH_ALL_LAYERS ON)
set(FXGRAPH_COMMAND OFF)
add_subdirectory(${FXGRAPH_SOURCE} fxgraph)

# ONNX Runtime's builds disagree on where the headers go, and not all have a CMake package.
find_path(ONNXRUNTIME_HEADERS onnxruntime_cxx_api.h REQUIRED
  PATH_SUFFIXES onnxruntime onnxruntime/core/session)
find_library(ONNXRUNTIME_LIBRARY onnxruntime REQUIRED)

add_library(onnx_backend INTERFACE)
target_include_directories(onnx_backend INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(onnx_backend SYSTEM INTERFACE ${ONNXRUNTIME_HEADERS})
target_link_libraries(onnx_backend INTERFACE fxgraph::formats ${ONNXRUNTIME_LIBRARY})
# It may need a newer C++ runtime than the compiler's, which it then brings along.
target_link_options(onnx_backend INTERFACE LINKER:--allow-shlib-undefined)

add_executable(run_onnx main.cpp)
target_link_libraries(run_onnx PRIVATE onnx_backend)
