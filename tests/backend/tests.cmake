# The kernel check needs only the C library, so that it can also be built for another processor.
set(kernel_check ${CMAKE_CURRENT_LIST_DIR}/kernels/main.c ${CMAKE_CURRENT_LIST_DIR}/kernels/products.c
                 ${CMAKE_CURRENT_LIST_DIR}/kernels/units.c ${CMAKE_CURRENT_LIST_DIR}/kernels/moves.c)
add_executable(backend.kernels ${kernel_check})
target_include_directories(backend.kernels PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(backend.kernels PRIVATE plexa_static m)
add_test(NAME backend.kernels COMMAND backend.kernels)

add_executable(backend.int8 ${CMAKE_CURRENT_LIST_DIR}/int8/main.c)
target_include_directories(backend.int8 PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(backend.int8 PRIVATE plexa_static m)
add_test(NAME backend.int8 COMMAND backend.int8)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64" OR PLEXA_SANITIZE)
  return()
endif()
find_path(SIMDE_INCLUDE_DIR simde/x86/avx512/dpbusd.h)
if(SIMDE_INCLUDE_DIR)
  foreach(isa avx_vnni avx512_vnni)
    set(flags ${isa_flags_${isa}})
    list(FILTER flags EXCLUDE REGEX "^-m|^-DISA")
    add_library(emulated_${isa} OBJECT ${int8_source})
    target_include_directories(emulated_${isa} PRIVATE ${PROJECT_SOURCE_DIR}/src)
    target_compile_options(emulated_${isa} PRIVATE ${flags} -DISA=emulated_${isa} -O1 -mavx2 -mfma
                           -Wno-psabi -include${CMAKE_CURRENT_LIST_DIR}/int8/emulated.h)
    target_link_libraries(backend.int8 PRIVATE emulated_${isa})
  endforeach()
  target_compile_definitions(backend.int8 PRIVATE HAS_EMULATED_VNNI)
else()
  add_test(NAME backend.int8_vnni COMMAND ${CMAKE_COMMAND} -E echo "skipped: needs libsimde-dev")
  set_tests_properties(backend.int8_vnni PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
endif()

find_program(AARCH64_CC aarch64-linux-gnu-gcc)
find_program(AARCH64_QEMU qemu-aarch64)
if(NOT AARCH64_CC OR NOT AARCH64_QEMU)
  add_test(NAME backend.kernels_neon
           COMMAND ${CMAKE_COMMAND} -E echo "skipped: needs aarch64-linux-gnu-gcc and qemu-aarch64")
  set_tests_properties(backend.kernels_neon PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
  return()
endif()

# Every kernel is compiled for NEON, and the engine's are run.
set(cross_cc ${AARCH64_CC} -std=gnu11 -O2 -ffp-contract=off -fno-math-errno -Wall -Wextra -Werror
             -I${PROJECT_SOURCE_DIR}/src -I${PROJECT_SOURCE_DIR}/include)
function(cross_compile source isa)
  file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR}/src ${source})
  string(MAKE_C_IDENTIFIER ${name}_${isa} name)
  add_custom_command(OUTPUT ${name}.o DEPENDS ${source} DEPFILE ${name}.d
                     COMMAND ${cross_cc} ${isa_flags_${isa}} -MD -c ${source} -o ${name}.o)
  set(cross_objects ${cross_objects} ${name}.o PARENT_SCOPE)
endfunction()
set(cpu ${PROJECT_SOURCE_DIR}/src/kernels/cpu)
cross_compile(${cpu}/net.isa.c portable)
foreach(source ${isa_sources})
  cross_compile(${source} neon)
endforeach()
set(neon_sources ${kernel_check} ${cpu}/dispatch.c ${cross_objects})
list(FILTER neon_sources INCLUDE REGEX "\\.c$|cpu_net_isa")
add_custom_command(OUTPUT kernels_neon DEPENDS ${neon_sources} ${cross_objects}
                   COMMAND ${cross_cc} -static ${neon_sources} -lm -o kernels_neon)
add_custom_target(backend.kernels_neon ALL DEPENDS kernels_neon)
add_test(NAME backend.kernels_neon COMMAND ${AARCH64_QEMU} kernels_neon neon)

set(cross_objects)
foreach(isa portable neon neon_dot)
  cross_compile(${int8_source} ${isa})
endforeach()
set(src ${PROJECT_SOURCE_DIR}/src)
set(int8_sources ${CMAKE_CURRENT_LIST_DIR}/int8/main.c ${cpu}/int8_dispatch.c ${src}/core/memory.c
                 ${src}/core/error.c ${src}/models/compress/engine.c ${src}/models/compress/program.c)
add_custom_command(OUTPUT int8_neon DEPENDS ${int8_sources} ${cross_objects}
                   COMMAND ${cross_cc} -D_GNU_SOURCE -idirafter ${Jansson_INCLUDE_DIR} -static
                           -ffunction-sections -Wl,--gc-sections ${int8_sources} ${cross_objects} -lm
                           -o int8_neon)
add_custom_target(backend.int8_neon ALL DEPENDS int8_neon)
add_test(NAME backend.int8_neon COMMAND ${AARCH64_QEMU} -cpu max int8_neon neon_dot)
