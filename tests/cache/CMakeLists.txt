add_executable(cache_client programs/client.cpp programs/faults.cpp)
add_executable(cache_soak programs/soak.cpp)
foreach(program IN ITEMS cache_client cache_soak)
    target_link_libraries(${program} PRIVATE hotkern::hotkern Threads::Threads)
endforeach()
# The Redis module is loaded later, and must find the stand-ins too.
set_target_properties(cache_client PROPERTIES ENABLE_EXPORTS ON)
target_link_libraries(cache_client PRIVATE ${CMAKE_DL_LIBS})
hotkern_add_test(cache_soak cache_soak 8 3000)

hotkern_add_tests(cache hotkern::hotkern)
add_dependencies(test_cache cache_client)
if(TARGET hotkern_cli)
    add_dependencies(test_cache hotkern_cli)
endif()
target_compile_definitions(test_cache PRIVATE HOTKERN_HAS_REDIS=$<TARGET_EXISTS:hotkern_redis>)

add_subdirectory(parts)
