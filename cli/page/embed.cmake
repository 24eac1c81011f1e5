# Writes page_text.hpp: page.html as C++ strings, with the files that it refers to in their places.
# It runs at configure time, so that tools that only read compile_commands.json find the header.

find_file(FXGRAPH_D3_HIERARCHY d3-hierarchy.min.js REQUIRED
  PATH_SUFFIXES share/nodejs/d3-hierarchy/dist lib/node_modules/d3-hierarchy/dist)
cmake_path(GET FXGRAPH_D3_HIERARCHY PARENT_PATH d3_folder)
find_file(FXGRAPH_D3_HIERARCHY_LICENCE NAMES LICENSE copyright REQUIRED NO_DEFAULT_PATH
  PATHS ${d3_folder}/.. ${d3_folder}/../../../doc/node-d3-hierarchy)

function(fxgraph_read_page_file path result)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} text)
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

function(fxgraph_embed_page folder header)
  fxgraph_read_page_file(${folder}/page.html page)
  set(open "R\"page(")
  set(close ")page\"")

  string(REGEX MATCHALL "<link rel=\"stylesheet\" href=\"[^\"]+\">" links "${page}")
  foreach(link IN LISTS links)
    string(REGEX REPLACE ".*href=\"([^\"]+)\".*" "\\1" name "${link}")
    fxgraph_read_page_file(${folder}/${name} text)
    string(REPLACE "${link}" "<style>\n${text}</style>" page "${page}")
  endforeach()

  # Each script starts a new string, since compilers need not take one of over 64 KiB.
  string(REGEX MATCHALL "<script src=\"[^\"]+\">" scripts "${page}")
  foreach(script IN LISTS scripts)
    string(REGEX REPLACE ".*src=\"([^\"]+)\".*" "${folder}/\\1" path "${script}")
    if(path MATCHES "/d3-hierarchy.min.js$")
      set(path ${FXGRAPH_D3_HIERARCHY})
    endif()
    fxgraph_read_page_file(${path} text)
    string(REPLACE "${script}" "${close},\n${open}<script>\n${text}" page "${page}")
  endforeach()

  fxgraph_read_page_file(${FXGRAPH_D3_HIERARCHY_LICENCE} licence)
  string(REPLACE "&" "&amp;" licence "${licence}")
  string(REPLACE "<" "&lt;" licence "${licence}")
  string(REPLACE "{{licence}}" "${licence}" page "${page}")
  string(REPLACE "{{data}}" "${close};\ninline constexpr auto page_after_data = {${open}" page "${page}")

  file(CONFIGURE OUTPUT ${header} @ONLY CONTENT [[
#pragma once

#include <initializer_list>

inline constexpr const char* page_before_data = @open@@page@@close@};
]])
endfunction()
