# One header-only target for the core, and one for each layer that needs other packages.
add_library(fxgraph INTERFACE)
add_library(fxgraph::fxgraph ALIAS fxgraph)
target_compile_features(fxgraph INTERFACE cxx_std_20)
target_include_directories(fxgraph INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

if(NOT FXGRAPH_ALL_LAYERS)
  return()
endif()

set(oldest_GNU 16)
set(oldest_Clang 22)
if(CMAKE_CXX_COMPILER_VERSION VERSION_LESS "${oldest_${CMAKE_CXX_COMPILER_ID}}")
  message(FATAL_ERROR "Beyond its core, fxgraph needs GCC 16 or Clang 22, and ${CMAKE_CXX_COMPILER} "
    "is ${CMAKE_CXX_COMPILER_VERSION}. Set CXX to a newer compiler and use a new build folder, or "
    "set FXGRAPH_ALL_LAYERS=OFF for the core alone.")
endif()

include(${CMAKE_CURRENT_LIST_DIR}/packages.cmake)
foreach(layer IN LISTS fxgraph_layers)
  foreach(package IN LISTS fxgraph_${layer}_packages)
    find_package(${package} REQUIRED GLOBAL)
  endforeach()
  add_library(fxgraph_${layer} INTERFACE)
  add_library(fxgraph::${layer} ALIAS fxgraph_${layer})
  set_target_properties(fxgraph_${layer} PROPERTIES EXPORT_NAME ${layer})
  target_compile_features(fxgraph_${layer} INTERFACE cxx_std_23)
  target_link_libraries(fxgraph_${layer} INTERFACE ${fxgraph_${layer}_links})
endforeach()
