# No code of the library runs here, so a sanitizer has nothing to find.
if(HOTKERN_SANITIZE)
    return()
endif()

hotkern_add_test(misuse ${CMAKE_COMMAND}
    -D COMPILER=${CMAKE_CXX_COMPILER} -D INCLUDE=${PROJECT_SOURCE_DIR}/include
    -D SOURCE=${CMAKE_CURRENT_SOURCE_DIR}/misuse.cpp -P ${CMAKE_CURRENT_SOURCE_DIR}/check.cmake)
