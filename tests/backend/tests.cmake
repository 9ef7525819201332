# The kernel check needs only the C library, so that it can also be built for another processor.
set(kernel_check ${CMAKE_CURRENT_LIST_DIR}/kernels/main.c ${CMAKE_CURRENT_LIST_DIR}/kernels/products.c
                 ${CMAKE_CURRENT_LIST_DIR}/kernels/units.c ${CMAKE_CURRENT_LIST_DIR}/kernels/moves.c)
add_executable(backend.kernels ${kernel_check})
target_include_directories(backend.kernels PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(backend.kernels PRIVATE plexa_static m)
add_test(NAME backend.kernels COMMAND backend.kernels)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64" OR PLEXA_SANITIZE)
  return()
endif()
find_program(AARCH64_CC aarch64-linux-gnu-gcc)
find_program(AARCH64_QEMU qemu-aarch64)
if(NOT AARCH64_CC OR NOT AARCH64_QEMU)
  add_test(NAME backend.kernels_neon
           COMMAND ${CMAKE_COMMAND} -E echo "skipped: needs aarch64-linux-gnu-gcc and qemu-aarch64")
  set_tests_properties(backend.kernels_neon PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
  return()
endif()
set(cpu ${PROJECT_SOURCE_DIR}/src/backend/cpu)
set(neon_sources ${kernel_check} ${cpu}/dispatch.c ${cpu}/isa/neon.c ${cpu}/isa/portable.c)
file(GLOB_RECURSE neon_headers ${cpu}/kernels*.h ${cpu}/kernels/*.h ${PROJECT_SOURCE_DIR}/src/math/*.h
     ${CMAKE_CURRENT_LIST_DIR}/kernels/*.h)
add_custom_command(
  OUTPUT kernels_neon DEPENDS ${neon_sources} ${neon_headers}
  COMMAND ${AARCH64_CC} -std=gnu11 -O2 -static -ffp-contract=off -fno-math-errno -Wall -Wextra -Werror
          -I${PROJECT_SOURCE_DIR}/src ${neon_sources} -lm -o kernels_neon)
add_custom_target(backend.kernels_neon ALL DEPENDS kernels_neon)
add_test(NAME backend.kernels_neon COMMAND ${AARCH64_QEMU} kernels_neon neon)
