# Links to the command under the names of SNNS's tools, beside it in the build and once installed.
foreach(tool batchman analyze snns2c)
  add_custom_command(TARGET plexa_command POST_BUILD BYPRODUCTS ${tool}
                     COMMAND ${CMAKE_COMMAND} -E create_symlink plexa ${tool})
  install(FILES ${PROJECT_BINARY_DIR}/${tool} TYPE BIN)
endforeach()
