# Installs the command, the headers and both libraries, with files for CMake and pkg-config.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/plexa)

install(DIRECTORY include/plexa TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
install(TARGETS plexa_static)
if(TARGET plexa_command)
  install(TARGETS plexa_command)
endif()

# find_package(plexa) gives the shared library as plexa::plexa.
install(TARGETS plexa EXPORT plexa INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT plexa NAMESPACE plexa:: FILE plexa-config.cmake DESTINATION ${package_dir})
write_basic_package_version_file(plexa-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/plexa-config-version.cmake DESTINATION ${package_dir})

# Paths go from the file's own folder, so that `cmake --install --prefix` leaves them true.
file(RELATIVE_PATH headers_from_pc ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/plexa.pc.in plexa.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/plexa.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
