# Writes the linker's version script for libstigmo.so, so that the headers need no annotations.
#
#   cmake -DNM=nm -DARCHIVES=... -DINCLUDE_FOLDERS=... -DOUTPUT=FILE -P WriteExports.cmake
#
# A symbol is exported if a program that includes the installed headers may need the library's copy of it.
# Inline functions and instances of templates are not exported. A program compiles its own, and its copies, which
# may have other floating-point flags, then cannot replace the library's.
cmake_minimum_required(VERSION 3.23)

# Notes the namespaces, classes, functions and variables that the installed headers declare. A class that they
# only mention does not count.
list(TRANSFORM INCLUDE_FOLDERS APPEND /*.hpp)
file(GLOB_RECURSE headers ${INCLUDE_FOLDERS})
set(word "[A-Za-z_][A-Za-z_0-9]*")
foreach(header IN LISTS headers)
  file(READ ${header} text)
  string(REGEX REPLACE "//[^\n]*" "" text "${text}")
  string(REGEX MATCHALL "(class|struct|namespace) [^;{()=]*{|[a-z_][a-z_0-9]*\\(|extern [^;()]*" declarations "${text}")
  string(REGEX MATCHALL "${word}" names "${declarations}")
  foreach(name IN LISTS names)
    set(is_declared_${name} ON)
  endforeach()
endforeach()

execute_process(COMMAND ${NM} --defined-only --extern-only --portability ${ARCHIVES}
                OUTPUT_VARIABLE listing ERROR_QUIET COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "\n(stigmo_|_Z[A-Z]*6stigmo)[^ \n]* ." entries "${listing}")
list(REMOVE_DUPLICATES entries)

set(symbols "")
foreach(entry IN LISTS entries)
  string(REGEX MATCH "([^ \n]+) (.)" entry "${entry}")
  set(symbol ${CMAKE_MATCH_1})
  set(kind ${CMAKE_MATCH_2})

  # The first name after stigmo:: or stigmo::detail::. The C functions and free operators have none.
  if(symbol MATCHES "^_Z[A-Z]*6stigmo(6detail)?([0-9]+)(.*)")
    string(SUBSTRING "${CMAKE_MATCH_3}" 0 ${CMAKE_MATCH_2} name)
    string(SUBSTRING "${CMAKE_MATCH_3}" ${CMAKE_MATCH_2} -1 rest)
    if(NOT is_declared_${name})
      continue()
    endif()
  endif()

  if(symbol MATCHES "5boost|3fmt|spdlog|4toml|3hwy|8nlohmann")
    continue() # a private nested class or overload, since no installed header names these libraries
  elseif(kind MATCHES "[TDBRu]") # defined once, or a static of an inline function or a template
  elseif(symbol MATCHES "^_ZT[ISV]N" AND NOT rest MATCHES "^I") # a class's type information or virtual table
  elseif(symbol MATCHES "^_Z(GV)?ZN" AND kind STREQUAL V) # a static of an inline function, under clang
  elseif(symbol MATCHES "^_ZN.*16stigmo_rule_codeE") # a bundled rule, which is weak
  else()
    continue()
  endif()
  list(APPEND symbols ${symbol})
endforeach()

list(SORT symbols)
list(JOIN symbols ";\n    " symbols)
file(WRITE ${OUTPUT} "{\n  global:\n    ${symbols};\n  local: *;\n};\n")
