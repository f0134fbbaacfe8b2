# The installed package. It holds no absolute path, so it works wherever it is moved.

include(CMakePackageConfigHelpers)

target_link_options(hotkern PRIVATE LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/hotkern.map)
set_property(TARGET hotkern APPEND PROPERTY LINK_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/hotkern.map)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/hotkern)
install(TARGETS hotkern EXPORT hotkern-targets)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/hotkern TYPE INCLUDE)
install(EXPORT hotkern-targets NAMESPACE hotkern:: DESTINATION ${package_dir})
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/hotkern)

get_target_property(library_type hotkern TYPE)
configure_file(${CMAKE_CURRENT_LIST_DIR}/hotkern-config.cmake.in ${PROJECT_BINARY_DIR}/package/hotkern-config.cmake @ONLY)

# A minor version may change the binary interface, as the library's SOVERSION says, but sources keep working.
write_basic_package_version_file(${PROJECT_BINARY_DIR}/package/hotkern-config-version.cmake
    COMPATIBILITY SameMajorVersion)
install(FILES
    ${PROJECT_BINARY_DIR}/package/hotkern-config-version.cmake
    ${PROJECT_BINARY_DIR}/package/hotkern-config.cmake
    ${CMAKE_CURRENT_LIST_DIR}/HotkernEmbed.cmake
    ${CMAKE_CURRENT_LIST_DIR}/HotkernEmbedFiles.cmake
    ${CMAKE_CURRENT_LIST_DIR}/HotkernWorker.cmake
    DESTINATION ${package_dir})

file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
if(NOT HOTKERN_HAS_USUAL_ABI)
    set(pc_definitions " -DHOTKERN_SAME_ABI")
endif()
if(library_type STREQUAL STATIC_LIBRARY)
    set(standard_library ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
    list(FILTER standard_library INCLUDE REGEX "c\\+\\+|^m$")
    list(JOIN standard_library " -l" standard_library)
    set(pc_dependencies " -Wl,-z,nodelete -lfmt -lzstd -l${standard_library} -ldl -pthread")
elseif(NOT CMAKE_INSTALL_PREFIX STREQUAL "/usr")
    set(pc_rpath " -Wl,-rpath,\${libdir}") # as CMake does, so that a program runs without LD_LIBRARY_PATH
endif()
configure_file(${CMAKE_CURRENT_LIST_DIR}/hotkern.pc.in ${PROJECT_BINARY_DIR}/package/hotkern.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/package/hotkern.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
