include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_DATADIR}/cmake/fxgraph)

install(DIRECTORY include/fxgraph TYPE INCLUDE)
install(TARGETS fxgraph EXPORT fxgraph-core)
install(EXPORT fxgraph-core NAMESPACE fxgraph:: DESTINATION ${package_dir})
foreach(layer IN LISTS fxgraph_layers)
  install(TARGETS fxgraph_${layer} EXPORT fxgraph-${layer})
  install(EXPORT fxgraph-${layer} FILE fxgraph-${layer}-targets.cmake NAMESPACE fxgraph::
    DESTINATION ${package_dir})
endforeach()
if(TARGET fxgraph_command)
  install(TARGETS fxgraph_command EXPORT fxgraph-command)
  # fxgraph-run must lie beside its Python package, so bin/ gets a link to it.
  set(python_dir ${CMAKE_INSTALL_DATADIR}/fxgraph)
  install(DIRECTORY scripts/run_plan DESTINATION ${python_dir} PATTERN __pycache__ EXCLUDE)
  install(PROGRAMS scripts/fxgraph-run DESTINATION ${python_dir})
  file(RELATIVE_PATH bin_to_runner ${CMAKE_INSTALL_FULL_BINDIR}
    ${CMAKE_INSTALL_FULL_DATADIR}/fxgraph/fxgraph-run)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/links)
  file(CREATE_LINK ${bin_to_runner} ${PROJECT_BINARY_DIR}/links/fxgraph-run SYMBOLIC)
  install(FILES ${PROJECT_BINARY_DIR}/links/fxgraph-run TYPE BIN)
  install(PROGRAMS scripts/to_tflite.py TYPE BIN RENAME fxgraph-to-tflite)
  install(EXPORT fxgraph-command NAMESPACE fxgraph:: DESTINATION ${package_dir})
endif()

write_basic_package_version_file(fxgraph-config-version.cmake
  COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(FILES cmake/fxgraph-config.cmake cmake/operator-list.cmake cmake/packages.cmake
  ${PROJECT_BINARY_DIR}/fxgraph-config-version.cmake DESTINATION ${package_dir})

set(pc_dir ${CMAKE_INSTALL_DATADIR}/pkgconfig)
file(RELATIVE_PATH fxgraph_pc_to_include ${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/fxgraph.pc.in fxgraph.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/fxgraph.pc DESTINATION ${pc_dir})
install(FILES LICENSE TYPE DOC)
