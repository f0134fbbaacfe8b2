# What a wheel holds beyond an ordinary installation, whose prefix is the package's folder.

hotkern_install(hotkern_python .)

# A wheel has no symbolic links, so each of the library's versioned names would be a whole copy.
set_property(TARGET hotkern PROPERTY VERSION)
set_property(TARGET hotkern PROPERTY SOVERSION)
set_property(TARGET hotkern hotkern_layer APPEND PROPERTY INSTALL_RPATH $ORIGIN)

set(linked $<TARGET_FILE:hotkern>)
if(TARGET hotkern_redis)
    list(APPEND linked $<TARGET_FILE:hotkern_redis>)
endif()
list(JOIN linked "\" \"" linked)

# The libraries that a machine cannot be expected to have, under the names that the loader asks for, and their licences.
option(HOTKERN_WHEEL_CARRIES_LIBRARIES "Copy the linked libraries into the wheel; OFF leaves that to auditwheel" ON)
install(CODE "set(linked \"${linked}\")")
install(CODE "set(carries ${HOTKERN_WHEEL_CARRIES_LIBRARIES})")
install(CODE [[
    file(GET_RUNTIME_DEPENDENCIES LIBRARIES ${linked} RESOLVED_DEPENDENCIES_VAR needed
        PRE_INCLUDE_REGEXES "^lib(fmt|zstd|hiredis|sodium)\\." PRE_EXCLUDE_REGEXES ".")
    foreach(library IN LISTS needed)
        get_filename_component(name ${library} NAME)
        get_filename_component(stem ${library} NAME_WE)
        get_filename_component(file ${library} REALPATH)
        if(carries)
            file(INSTALL ${file} DESTINATION ${CMAKE_INSTALL_PREFIX}/lib RENAME ${name})
        endif()
        file(GLOB notices /usr/share/doc/${stem}[0-9]*/copyright)
        foreach(notice IN LISTS notices)
            file(INSTALL ${notice} DESTINATION ${CMAKE_INSTALL_PREFIX}/share/doc/hotkern RENAME ${stem}.copyright)
        endforeach()
    endforeach()
]])
