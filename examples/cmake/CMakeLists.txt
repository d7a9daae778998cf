cmake_minimum_required(VERSION 3.21)
project(kernels LANGUAGES NONE)

find_program(QUERK querk REQUIRED)

# add_kernels(TARGET SOURCES a.cl b.hip [FLAGS -DN=4])
# The target makes a.spv and b.spv in the build folder.
function(add_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;FLAGS")
  set(modules)
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source STEM LAST_ONLY name)
    set(module "${CMAKE_CURRENT_BINARY_DIR}/${name}.spv")
    add_custom_command(
      OUTPUT "${module}"
      COMMAND "${QUERK}" compile "${source}" ${arg_FLAGS} -o "${module}" -MD -MF "${module}.d"
      DEPENDS "${source}" "${QUERK}"
      DEPFILE "${module}.d"
      COMMENT "Compiling ${name}.spv"
      VERBATIM)
    list(APPEND modules "${module}")
  endforeach()
  add_custom_target(${target} ALL DEPENDS ${modules})
endfunction()

add_kernels(filters
  SOURCES kernels/brighten.cl kernels/grey.cl kernels/threshold.hip
  FLAGS "-I${CMAKE_CURRENT_SOURCE_DIR}/include")
