execute_process(
  COMMAND ${compiler} -std=c++20 -fsyntax-only -I${root}/include -I${root}/tests ${source}
  RESULT_VARIABLE status ERROR_VARIABLE output)
file(STRINGS ${source} first_line LIMIT_COUNT 1)
string(REPLACE "// " "" expected "${first_line}")
string(REGEX MATCH "error: [^\n]*" first_error "${output}")
string(FIND "${first_error}" "${expected}" found)
string(REGEX MATCHALL "\n" newlines "${output}")
list(LENGTH newlines lines)

if(status EQUAL 0)
  message(FATAL_ERROR "${source} compiled")
elseif(found EQUAL -1)
  message(FATAL_ERROR "The first error does not say '${expected}':\n${output}")
elseif(lines GREATER 25)
  message(FATAL_ERROR "The errors take ${lines} lines, and the limit is 25:\n${output}")
endif()
