# The man page, the shell completion, and the .deb that `cpack` makes.
if(NOT CMAKE_CROSSCOMPILING AND NOT PLEXA_SANITIZE) # the page needs a command that runs here
  add_custom_command(
    OUTPUT plexa.1 plexa.1.gz DEPENDS plexa_command ${CMAKE_CURRENT_LIST_DIR}/manual.sh
    COMMAND sh ${CMAKE_CURRENT_LIST_DIR}/manual.sh $<TARGET_FILE:plexa_command> plexa.1
    COMMAND gzip -9nkf plexa.1)
  add_custom_target(plexa_manual ALL DEPENDS plexa.1.gz)
  install(FILES ${PROJECT_BINARY_DIR}/plexa.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()
install(FILES ${CMAKE_CURRENT_LIST_DIR}/completion.sh RENAME plexa
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES LICENSE RENAME copyright TYPE DOC)

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Plexa contributors")
set(CPACK_PACKAGE_DESCRIPTION "The plexa command, and the C library with its headers.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
    "libcsv-dev, libjansson-dev, liblapacke-dev, libutf8proc-dev, zlib1g-dev")
if(PROJECT_IS_TOP_LEVEL)
  include(CPack)
endif()
