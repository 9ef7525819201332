# Embeds each kernels/NAME.cl: preprocessed for OpenCL, and as PTX where the CUDA toolkit is found.
find_path(OPENCL_HEADERS CL/cl.h)
if(NOT OPENCL_HEADERS)
  message(FATAL_ERROR "CL/cl.h is missing. On Debian and Ubuntu it is in opencl-c-headers.")
endif()
target_include_directories(plexa_objects SYSTEM PRIVATE ${OPENCL_HEADERS})

if(PLEXA_CUDA)
  find_program(NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES bin)
endif()
if(PLEXA_CUDA AND NVCC)
  file(REAL_PATH ${NVCC} nvcc_path)
  cmake_path(GET nvcc_path PARENT_PATH cuda_tools)
  find_path(CUDA_HEADERS cuda.h HINTS ${cuda_tools}/../include REQUIRED)
  set_source_files_properties(src/backend/gpu/cuda.c PROPERTIES COMPILE_DEFINITIONS PLX_HAS_CUDA
                              COMPILE_OPTIONS "-idirafter;${CUDA_HEADERS}")
endif()

set(kernel_dir ${PROJECT_BINARY_DIR}/kernels)
file(MAKE_DIRECTORY ${kernel_dir})
file(GLOB gpu_sources CONFIGURE_DEPENDS src/kernels/gpu/*.cl)
foreach(source ${gpu_sources})
  cmake_path(GET source STEM name)
  set(text ${kernel_dir}/${name}.opencl)
  set(ptx ${kernel_dir}/${name}.ptx)
  add_custom_command(
    OUTPUT ${text} DEPENDS ${source} DEPFILE ${text}.d
    COMMAND ${CMAKE_C_COMPILER} -E -P -undef -nostdinc -x c -I${PROJECT_SOURCE_DIR}/src -MD -MF
            ${text}.d -MT ${text} ${source} -o ${text})
  list(APPEND embedded ${text})
  string(APPEND embeds "EMBED(plx_opencl_${name}, \"${text}\")\n")
  if(PLEXA_CUDA AND NVCC)
    set(capability 75)
    if(name MATCHES "^tensor_")
      set(capability 80)
    endif()
    add_custom_command(
      OUTPUT ${ptx} DEPENDS ${source} DEPFILE ${ptx}.d
      COMMAND ${NVCC} -x cu -ptx -arch=compute_${capability} -ftz=true -diag-suppress=177,550
              -I${PROJECT_SOURCE_DIR}/src -MD -MF ${ptx}.d -MT ${ptx} ${source} -o ${ptx})
    list(APPEND embedded ${ptx})
    list(APPEND ptx_files ${ptx})
    string(APPEND embeds "EMBED(plx_ptx_${name}, \"${ptx}\")\n")
    string(APPEND module_rows "    {\"${name}\", plx_opencl_${name}, plx_ptx_${name}},\n")
  else()
    string(APPEND module_rows "    {\"${name}\", plx_opencl_${name}, NULL},\n")
  endif()
endforeach()
configure_file(cmake/gpu_modules.c.in ${kernel_dir}/modules.c @ONLY)
set_source_files_properties(${kernel_dir}/modules.c PROPERTIES OBJECT_DEPENDS "${embedded}")
target_sources(plexa_objects PRIVATE ${kernel_dir}/modules.c)
