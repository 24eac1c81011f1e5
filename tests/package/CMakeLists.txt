cmake_minimum_required(VERSION 4.4)
project(user LANGUAGES CXX)

if(FXGRAPH_SOURCE)
  add_subdirectory(${FXGRAPH_SOURCE} fxgraph)
elseif(FXGRAPH_REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(fxgraph GIT_REPOSITORY ${FXGRAPH_REPOSITORY} GIT_TAG main)
  FetchContent_MakeAvailable(fxgraph)
else()
  find_package(fxgraph REQUIRED)
endif()
add_executable(core_user core_user.cpp)
target_link_libraries(core_user PRIVATE fxgraph::fxgraph)

if(WITH_FORMATS)
  # [component]
  find_package(fxgraph REQUIRED COMPONENTS formats)
  add_executable(formats_user formats_user.cpp)
  target_link_libraries(formats_user PRIVATE fxgraph::formats)
  # [/component]

  # [operator-list]
  fxgraph_operator_list(operators OUTPUT lists/selected_operators.yaml
    MODELS ../fixtures/executorch/xnnpack.pte ../fixtures/executorch/portable.pte)
  add_dependencies(formats_user operators)
  # [/operator-list]
  fxgraph_operator_list(named_operators ROOT_OPS aten::add.out aten::mul.out)

  find_package(fxgraph REQUIRED COMPONENTS report)
  target_link_libraries(core_user PRIVATE fxgraph::report)
endif()
