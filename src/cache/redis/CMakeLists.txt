# The Redis client is a module, so that only those who set a remote store load hiredis and libsodium.

find_path(HOTKERN_HIREDIS_INCLUDE hiredis/hiredis.h)
find_path(HOTKERN_SODIUM_INCLUDE sodium.h)
find_library(HOTKERN_HIREDIS_LIBRARY hiredis)
find_library(HOTKERN_SODIUM_LIBRARY sodium)
if(NOT (HOTKERN_HIREDIS_INCLUDE AND HOTKERN_SODIUM_INCLUDE AND HOTKERN_HIREDIS_LIBRARY AND HOTKERN_SODIUM_LIBRARY))
    message(STATUS "hiredis or libsodium is missing, so HOTKERN_REMOTE will not work")
    return()
endif()

add_library(hotkern_redis MODULE module.cpp ../../support/clock.cpp ../../support/socket.cpp)
target_include_directories(hotkern_redis PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_include_directories(hotkern_redis SYSTEM PRIVATE ${HOTKERN_HIREDIS_INCLUDE} ${HOTKERN_SODIUM_INCLUDE})
target_link_libraries(hotkern_redis PRIVATE ${HOTKERN_HIREDIS_LIBRARY} ${HOTKERN_SODIUM_LIBRARY})
set_target_properties(hotkern_redis PROPERTIES PREFIX "" OUTPUT_NAME redis)
hotkern_install_private(hotkern_redis)
add_dependencies(hotkern hotkern_redis)
