# How other builds find the installed library, and the Debian package. An installed tree may move.
include(CMakePackageConfigHelpers)

set(cmake_directory ${CMAKE_INSTALL_LIBDIR}/cmake/corewalk)
install(EXPORT corewalk NAMESPACE corewalk:: FILE corewalk-config.cmake
        DESTINATION ${cmake_directory})
write_basic_package_version_file(corewalk-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/corewalk-config-version.cmake
        DESTINATION ${cmake_directory})

cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
           OUTPUT_VARIABLE prefix_from_pkgconfig)
# Flags rather than Requires.private, which would make users of the shared library install them.
list(JOIN DEPENDENCIES_STATIC_LDFLAGS " " static_libraries)
configure_file(corewalk.pc.in corewalk.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/corewalk.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

install(FILES corewalk.3 DESTINATION ${CMAKE_INSTALL_MANDIR}/man3)
install(FILES ../cli/corewalk-gdb.py DESTINATION ${CMAKE_INSTALL_DATADIR}/corewalk)
install(FILES ../LICENSE RENAME copyright TYPE DOC)
install(DIRECTORY ../docs ../examples TYPE DOC)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The corewalk authors")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "The corewalk command, the C library with its headers, and stand-ins for\nOpenCSD's library and trc_pkt_lister.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The command loads Capstone when it is needed, so dpkg-shlibdeps does not see it.
string(REGEX MATCH "^[0-9]+" capstone_major ${CAPSTONE_VERSION})
set(CPACK_DEBIAN_PACKAGE_DEPENDS libcapstone${capstone_major})
include(CPack)
