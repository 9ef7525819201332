# Each fuzz_NAME.c is the target and the test fuzz.NAME. A target that needs more sources adds them
# in a file NAME.cmake.
set(PLEXA_FUZZ_RUN "-runs=20000" CACHE STRING "How long each test fuzzes, as libFuzzer's flag")

add_custom_target(fuzzers)
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} fuzz_*.c)
foreach(source ${sources})
  string(REGEX REPLACE "fuzz_(.*)\\.c" "\\1" name ${source})
  add_executable(fuzz.${name} ${source} fuzz.c)
  add_dependencies(fuzzers fuzz.${name})
  target_include_directories(fuzz.${name} PRIVATE .. ../../src ../../apps)
  target_link_libraries(fuzz.${name} PRIVATE plexa_static ${plexa_dependencies})
  target_link_options(fuzz.${name} PRIVATE -fsanitize=fuzzer)
  include(${CMAKE_CURRENT_SOURCE_DIR}/${name}.cmake OPTIONAL)

  # New inputs go to the first folder, so the seeds stay as they are.
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/corpus/${name})
  set(arguments -seed=1 -max_len=8192 -timeout=20 ${PLEXA_FUZZ_RUN} corpus/${name}
                ${CMAKE_CURRENT_SOURCE_DIR}/seeds/${name})
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${name}.dict)
    list(APPEND arguments -dict=${CMAKE_CURRENT_SOURCE_DIR}/${name}.dict)
  endif()
  # Clang 14's sanitizers clash with the wide address randomisation of some kernels.
  add_test(NAME fuzz.${name} COMMAND setarch -R $<TARGET_FILE:fuzz.${name}> ${arguments})
endforeach()
