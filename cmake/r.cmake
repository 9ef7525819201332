# What the R package links: the library, and the batch language's machine for RSNNS's functions.
file(GLOB machine_sources CONFIGURE_DEPENDS apps/script/*.c)
add_library(plexa_machine STATIC EXCLUDE_FROM_ALL ${machine_sources})
target_include_directories(plexa_machine PRIVATE include apps)

set(r_libraries "$<TARGET_FILE:plexa_machine>" "$<TARGET_FILE:plexa_static>")
foreach(dependency ${plexa_dependencies})
  if(dependency STREQUAL "Threads::Threads")
    list(APPEND r_libraries -pthread)
  elseif(TARGET ${dependency})
    list(APPEND r_libraries "$<TARGET_FILE:${dependency}>")
  else()
    list(APPEND r_libraries -l${dependency})
  endif()
endforeach()
list(JOIN r_libraries "\" \"" r_libraries)
file(GENERATE OUTPUT Makevars CONTENT
"PKG_CPPFLAGS = -I\"${PROJECT_SOURCE_DIR}/include\" -I\"${PROJECT_SOURCE_DIR}/apps\"
PKG_LIBS = \"${r_libraries}\"
")

# R compiles its own glue. This target holds that to the project's warnings and linter.
file(GLOB r_sources CONFIGURE_DEPENDS r/src/*.c)
find_path(R_HEADERS Rinternals.h PATHS /usr/share/R/include /usr/lib/R/include /usr/include/R)
if(r_sources AND R_HEADERS)
  add_library(plexa_r OBJECT EXCLUDE_FROM_ALL ${r_sources})
  target_include_directories(plexa_r PRIVATE include apps)
  target_include_directories(plexa_r SYSTEM PRIVATE ${R_HEADERS})
endif()
