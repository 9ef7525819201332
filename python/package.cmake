# The Python package's own copy of the library. It needs no Python to build, and suits any version.
add_library(plexa_python MODULE python/glue.c ${library_objects})
target_include_directories(plexa_python PRIVATE include)
target_link_libraries(plexa_python PRIVATE ${plexa_dependencies})
set(package ${PROJECT_BINARY_DIR}/python/plexa)
set_target_properties(plexa_python PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})

if(SKBUILD)
  # A shared Cairo needs the X libraries, which auditwheel leaves out and servers often lack.
  find_library(CAIRO_ARCHIVE libcairo.a)
  if(CAIRO_ARCHIVE)
    set_target_properties(Cairo PROPERTIES IMPORTED_LOCATION ${CAIRO_ARCHIVE}
                          INTERFACE_LINK_LIBRARIES "pixman-1;fontconfig;freetype;png;z;m")
  endif()
  install(TARGETS plexa_python DESTINATION plexa COMPONENT wheel)
  install(TARGETS plexa_command DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT wheel)
else()
  # With links to the sources beside it, PYTHONPATH=build/python imports the checkout.
  file(MAKE_DIRECTORY ${package})
  file(GLOB modules CONFIGURE_DEPENDS python/plexa/*)
  foreach(module ${modules})
    cmake_path(GET module FILENAME name)
    if(NOT name STREQUAL "__pycache__")
      file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
    endif()
  endforeach()
endif()
