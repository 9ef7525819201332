# libplexa, shared and static, from one set of objects.
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)

function(plexa_need target header library package)
  find_path(${target}_INCLUDE_DIR ${header})
  find_library(${target}_LIBRARY ${library})
  if(NOT ${target}_INCLUDE_DIR OR NOT ${target}_LIBRARY)
    message(FATAL_ERROR "${target} is missing. On Debian and Ubuntu it is in ${package}.")
  endif()
  add_library(${target} UNKNOWN IMPORTED GLOBAL)
  set_target_properties(${target} PROPERTIES IMPORTED_LOCATION ${${target}_LIBRARY}
                        INTERFACE_INCLUDE_DIRECTORIES ${${target}_INCLUDE_DIR})
endfunction()
plexa_need(Jansson jansson.h jansson libjansson-dev)
plexa_need(LibCSV csv.h csv libcsv-dev)
set(plexa_dependencies Jansson LibCSV ZLIB::ZLIB Threads::Threads m)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c)
add_library(plexa_objects OBJECT ${library_sources})
target_include_directories(plexa_objects PRIVATE include src)
target_link_libraries(plexa_objects PRIVATE ${plexa_dependencies})

# Only these files get instruction-set flags. On other processors they are empty.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set_source_files_properties(src/backend/cpu/isa/avx2.c PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma")
  set_source_files_properties(src/backend/cpu/isa/avx512.c PROPERTIES
                              COMPILE_OPTIONS "-mavx512f;-mavx512dq;-mfma")
endif()

# Instrumenting the unrolled kernels takes Clang minutes, and they read no files.
if(PLEXA_FUZZ)
  file(GLOB kernels src/backend/cpu/isa/*.c)
  set_property(SOURCE ${kernels} APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=all)
endif()

add_library(plexa_static STATIC $<TARGET_OBJECTS:plexa_objects>)
add_library(plexa SHARED $<TARGET_OBJECTS:plexa_objects>)
foreach(library plexa plexa_static)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME plexa)
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${library} PRIVATE ${plexa_dependencies})
endforeach()
set_target_properties(plexa PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
