# Each NAME.isa.c is built once for each instruction set, and only those files get its flags.
# "portable" is the compiler's generic vectors, which become whatever the baseline has.
set(isa_flags_portable -DISA=portable -DVF_LANES=4 -DREGISTERS=16)
set(isa_flags_neon -DISA=neon -DVF_LANES=4 -DREGISTERS=32 -DVF_NEON)
set(isa_flags_avx2 -DISA=avx2 -DVF_LANES=8 -DREGISTERS=16 -mavx2 -mfma)
set(isa_flags_avx512 -DISA=avx512 -DVF_LANES=16 -DREGISTERS=32 -mavx512f -mavx512dq -mfma)

# The int8 kernels want a dot product of bytes, which comes with other sets.
set(isa_flags_neon_dot -DISA=neon_dot -DVF_LANES=4 -DREGISTERS=32 -DVF_NEON -DVI_NEON_DOT
                       -march=armv8.2-a+dotprod)
set(isa_flags_avx_vnni -DISA=avx_vnni -DVF_LANES=8 -DREGISTERS=16 -DVI_VNNI -mavx2 -mfma -mavxvnni)
set(isa_flags_avx512_vnni -DISA=avx512_vnni -DVF_LANES=16 -DREGISTERS=32 -DVI_VNNI -mavx512f
                          -mavx512dq -mavx512vnni -mfma)

set(isas portable)
set(int8_isas portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND isas avx2 avx512)
  list(APPEND int8_isas avx2 avx_vnni avx512_vnni)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  list(APPEND isas neon)
  list(APPEND int8_isas neon neon_dot)
endif()

function(add_kernels target isa)
  add_library(${target} OBJECT ${ARGN})
  target_include_directories(${target} PRIVATE include src)
  target_compile_options(${target} PRIVATE ${isa_flags_${isa}})
  # Instrumenting the unrolled kernels takes Clang minutes, and they read no files.
  if(PLEXA_FUZZ)
    target_compile_options(${target} PRIVATE -fno-sanitize=all)
  endif()
  set(library_objects ${library_objects} $<TARGET_OBJECTS:${target}> PARENT_SCOPE)
endfunction()

file(GLOB_RECURSE isa_sources CONFIGURE_DEPENDS src/*.isa.c)
set(int8_source ${PROJECT_SOURCE_DIR}/src/kernels/cpu/int8.isa.c)
list(REMOVE_ITEM isa_sources ${int8_source})
foreach(isa ${isas})
  add_kernels(plexa_${isa} ${isa} ${isa_sources})
endforeach()
foreach(isa ${int8_isas})
  add_kernels(plexa_int8_${isa} ${isa} ${int8_source})
endforeach()
