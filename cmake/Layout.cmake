# Where things lie. The build tree has the installed layout, and every path between binaries is relative.

# The worker program and the loadable modules, which the library finds relative to itself.
set(HOTKERN_PRIVATE_DIR ${CMAKE_INSTALL_LIBDIR}/hotkern)
add_custom_target(hotkern_private) # builds all of them

# Installs a program or module in `destination`, from where it finds libhotkern wherever the tree is moved.
function(hotkern_install target destination)
    cmake_path(ABSOLUTE_PATH destination BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} OUTPUT_VARIABLE from)
    cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_LIBDIR BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} OUTPUT_VARIABLE to)
    file(RELATIVE_PATH to_library ${from} ${to})
    set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${to_library}")
    install(TARGETS ${target} DESTINATION ${destination})
endfunction()

# Builds and installs the worker or a module in HOTKERN_PRIVATE_DIR.
function(hotkern_install_private target)
    set_target_properties(${target} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${HOTKERN_PRIVATE_DIR}
        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${HOTKERN_PRIVATE_DIR})
    hotkern_install(${target} ${HOTKERN_PRIVATE_DIR})
    add_dependencies(hotkern_private ${target})
endfunction()
