# hotkern_copy_worker(TARGET)
#
# Copies the worker program and the modules into the folder hotkern beside TARGET, where a program or library that links
# hotkern statically looks for them. With the shared library it does nothing.
function(hotkern_copy_worker target)
    get_target_property(type hotkern::hotkern TYPE)
    if(NOT type STREQUAL STATIC_LIBRARY)
        return()
    endif()
    if(TARGET hotkern_private)
        add_dependencies(${target} hotkern_private)
    endif()
    add_custom_command(TARGET ${target} POST_BUILD VERBATIM COMMAND ${CMAKE_COMMAND} -E copy_directory
        $<TARGET_FILE_DIR:hotkern::hotkern>/hotkern $<TARGET_FILE_DIR:${target}>/hotkern)
endfunction()
