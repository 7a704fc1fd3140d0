# Compiles each folder of a target as one source, since most of a small file's time goes to its headers.
function(stigmo_unite_by_folder target)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER "${folder}" group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP "${group}")
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
endfunction()

# Gives one of Stigmo's own targets the project's language, warning and floating-point settings.
function(stigmo_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow -Wno-missing-field-initializers
                         $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict> # g++ 12 misjudges std::string
                         $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations> # within libstdc++ 12's stable_sort
                         $<$<CXX_COMPILER_ID:Clang>:-Wno-shadow> # clang warns of scoped enumerators too
                         ${STIGMO_EXACT_FLAGS} $<$<BOOL:${STIGMO_WARNINGS_AS_ERRORS}>:-Werror>)
  if(STIGMO_UNITY_BUILD)
    stigmo_unite_by_folder(${target})
  endif()
  target_compile_options(${target} PRIVATE $<$<CONFIG:>:-O3>) # within a project that has no build type
  if(STIGMO_SANITIZE)
    target_compile_options(${target} PUBLIC -fsanitize=${STIGMO_SANITIZE} -fno-sanitize-recover=all
                           -fno-omit-frame-pointer)
    # TSan ignores Asio's fences, and g++ says so. The queue's mutex orders all that they would.
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)
    target_link_options(${target} PUBLIC -fsanitize=${STIGMO_SANITIZE})
  endif()
endfunction()

# Lists the sources under `folder`. Those in a cuda/ subfolder are built only with a toolkit, and those
# in a no_cuda/ subfolder only without one. The same goes for mpi/ and cairo/.
function(stigmo_list_sources result folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${folder}/*.cpp)
  foreach(part cuda mpi cairo)
    string(TOUPPER ${part} name)
    if(STIGMO_HAS_${name})
      list(FILTER sources EXCLUDE REGEX "(^|/)no_${part}/")
    else()
      list(FILTER sources EXCLUDE REGEX "(^|/)${part}/")
    endif()
  endforeach()
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

# Makes the static library stigmo_<name> of the current folder's include/ and src/.
function(stigmo_add_layer name)
  stigmo_list_sources(sources src)
  file(GLOB_RECURSE headers CONFIGURE_DEPENDS include/*.hpp include/*.h)
  add_library(stigmo_${name} STATIC ${sources})
  target_sources(stigmo_${name} PUBLIC FILE_SET HEADERS BASE_DIRS include FILES ${headers})
  target_include_directories(stigmo_${name} PRIVATE src)
  set_target_properties(stigmo_${name} PROPERTIES EXPORT_NAME ${name})
  stigmo_configure(stigmo_${name})
endfunction()
