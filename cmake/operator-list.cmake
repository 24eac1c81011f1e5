# fxgraph_operator_list(<target> [OUTPUT <yaml>] [MODELS <pte>...] [ROOT_OPS <name>...]
#                       [OPS_SCHEMA_YAML <yaml>] [INCLUDE_ALL_OPERATORS])
#
# Adds a target that writes ExecuTorch's selected_operators.yaml, and again when an input changes.
# Inputs are relative to the source folder and OUTPUT to the build folder. A cross build sets
# FXGRAPH_EXECUTABLE to a command that runs on the host.
function(fxgraph_operator_list target)
  cmake_parse_arguments(PARSE_ARGV 1 given INCLUDE_ALL_OPERATORS "OUTPUT;OPS_SCHEMA_YAML" "MODELS;ROOT_OPS")
  if(given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "fxgraph_operator_list: unknown arguments: ${given_UNPARSED_ARGUMENTS}")
  endif()
  if(NOT given_OUTPUT)
    set(given_OUTPUT selected_operators.yaml)
  endif()
  if(NOT FXGRAPH_EXECUTABLE)
    if(NOT TARGET fxgraph::command)
      message(FATAL_ERROR "fxgraph_operator_list needs the fxgraph command; set FXGRAPH_EXECUTABLE.")
    endif()
    set(FXGRAPH_EXECUTABLE $<TARGET_FILE:fxgraph::command>)
  endif()

  cmake_path(ABSOLUTE_PATH given_OUTPUT BASE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  cmake_path(GET given_OUTPUT PARENT_PATH folder)
  set(arguments --output_path ${given_OUTPUT})
  set(inputs ${FXGRAPH_EXECUTABLE})
  foreach(model IN LISTS given_MODELS)
    cmake_path(ABSOLUTE_PATH model)
    list(APPEND arguments --model_file_path ${model})
    list(APPEND inputs ${model})
  endforeach()
  if(given_OPS_SCHEMA_YAML)
    cmake_path(ABSOLUTE_PATH given_OPS_SCHEMA_YAML)
    list(APPEND arguments --ops_schema_yaml_path ${given_OPS_SCHEMA_YAML})
    list(APPEND inputs ${given_OPS_SCHEMA_YAML})
  endif()
  if(given_ROOT_OPS)
    list(JOIN given_ROOT_OPS "," names)
    list(APPEND arguments --root_ops ${names})
  endif()
  if(given_INCLUDE_ALL_OPERATORS)
    list(APPEND arguments --include-all-operators)
  endif()

  add_custom_command(OUTPUT ${given_OUTPUT} DEPENDS ${inputs} VERBATIM
    COMMAND ${CMAKE_COMMAND} -E make_directory ${folder}
    COMMAND ${FXGRAPH_EXECUTABLE} oplist ${arguments})
  add_custom_target(${target} ALL DEPENDS ${given_OUTPUT})
endfunction()
