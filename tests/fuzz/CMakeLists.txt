# Each fuzz_NAME.c is the target and the test fuzz.NAME. A file NAME.cmake may add sources, and
# set `runs` or `max_len`.
set(PLEXA_FUZZ_RUN "" CACHE STRING "How long each test fuzzes, as libFuzzer's flag")

add_library(fuzz_common OBJECT fuzz.c models.c)
target_include_directories(fuzz_common PRIVATE ..)
target_link_libraries(fuzz_common PRIVATE plexa_static)

add_custom_target(fuzzers)
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} fuzz_*.c)
foreach(source ${sources})
  string(REGEX REPLACE "fuzz_(.*)\\.c" "\\1" name ${source})
  add_executable(fuzz.${name} ${source} $<TARGET_OBJECTS:fuzz_common>)
  add_dependencies(fuzzers fuzz.${name})
  target_include_directories(fuzz.${name} PRIVATE .. ../../src ../../apps)
  target_link_libraries(fuzz.${name} PRIVATE plexa_static ${plexa_dependencies})
  target_link_options(fuzz.${name} PRIVATE -fsanitize=fuzzer)
  set(runs 20000)
  set(max_len 8192)
  include(${CMAKE_CURRENT_SOURCE_DIR}/${name}.cmake OPTIONAL)

  # New inputs go to the first folder, so the seeds stay as they are.
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/corpus/${name})
  set(length -runs=${runs})
  if(PLEXA_FUZZ_RUN)
    set(length ${PLEXA_FUZZ_RUN})
  endif()
  set(arguments -seed=1 -max_len=${max_len} -timeout=20 ${length} corpus/${name}
                ${CMAKE_CURRENT_SOURCE_DIR}/seeds/${name})
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${name}.dict)
    list(APPEND arguments -dict=${CMAKE_CURRENT_SOURCE_DIR}/${name}.dict)
  endif()
  # Clang 14's sanitizers clash with the wide address randomisation of some kernels.
  add_test(NAME fuzz.${name} COMMAND setarch -R $<TARGET_FILE:fuzz.${name}> ${arguments})
endforeach()
