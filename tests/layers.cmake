# Fails if a layer includes a later one, or a public header includes a dependency.
cmake_minimum_required(VERSION 3.23)
cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH root)
set(later engine scheduler objects config)

function(forbid pattern why)
  file(GLOB_RECURSE files ${ARGN})
  if(NOT files)
    message(SEND_ERROR "nothing matches ${ARGN}")
  endif()
  foreach(file IN LISTS files)
    file(STRINGS ${file} lines REGEX "${pattern}")
    if(lines)
      message(SEND_ERROR "${file} ${why}: ${lines}")
    endif()
  endforeach()
endfunction()

foreach(layer kernels engine scheduler objects config)
  list(REMOVE_ITEM later ${layer})
  list(JOIN later "|" names)
  forbid("#include [<\"](stigmo/(${names})/|\\.\\./)" "reaches past its layer" ${root}/${layer}/*.?pp ${root}/${layer}/*.cu)
  forbid("#include <(spdlog/|fmt/|hwy/|toml|nlohmann/|cuda|nvrtc|mpi\\.h)" "exposes a dependency"
         ${root}/${layer}/include/*.h*)
  # engine/include/stigmo/asio.hpp alone includes Boost, and a program opts in to that header.
  forbid("#include <(boost/|stigmo/asio)" "exposes Boost"
         ${root}/${layer}/include/stigmo/${layer}/*.hpp ${root}/config/include/*.h*)
endforeach()
forbid("[Pp]heromone" "knows of pheromones" ${root}/engine/*.?pp)

# Within objects/, too, each folder includes only those before it.
set(later io field physics vectors rules agents plan partition step resident stages program world checkpoint)
foreach(folder IN LISTS later)
  list(REMOVE_AT later 0)
  list(JOIN later "|" names)
  forbid("#include \"(${names})/" "includes a later folder" ${root}/objects/src/${folder}/*.?pp)
endforeach()
