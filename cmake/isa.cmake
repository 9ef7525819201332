# Each NAME.isa.c is built once for each instruction set, and only those files get its flags.
# "portable" is the compiler's generic vectors, which become whatever the baseline has.
set(isa_flags_portable -DISA=portable -DVF_LANES=4 -DREGISTERS=16)
set(isa_flags_neon -DISA=neon -DVF_LANES=4 -DREGISTERS=32 -DVF_NEON)
set(isa_flags_avx2 -DISA=avx2 -DVF_LANES=8 -DREGISTERS=16 -mavx2 -mfma)
set(isa_flags_avx512 -DISA=avx512 -DVF_LANES=16 -DREGISTERS=32 -mavx512f -mavx512dq -mfma)

set(isas portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND isas avx2 avx512)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  list(APPEND isas neon)
endif()

file(GLOB_RECURSE isa_sources CONFIGURE_DEPENDS src/*.isa.c)
foreach(isa ${isas})
  add_library(plexa_${isa} OBJECT ${isa_sources})
  target_include_directories(plexa_${isa} PRIVATE include src)
  target_compile_options(plexa_${isa} PRIVATE ${isa_flags_${isa}})
  # Instrumenting the unrolled kernels takes Clang minutes, and they read no files.
  if(PLEXA_FUZZ)
    target_compile_options(plexa_${isa} PRIVATE -fno-sanitize=all)
  endif()
  list(APPEND library_objects $<TARGET_OBJECTS:plexa_${isa}>)
endforeach()
