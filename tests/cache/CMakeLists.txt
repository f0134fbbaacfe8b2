add_executable(cache_client programs/client.cpp programs/faults.cpp)
add_executable(cache_soak programs/soak.cpp programs/driver_soak.cpp)
foreach(program IN ITEMS cache_client cache_soak)
    target_link_libraries(${program} PRIVATE hotkern::hotkern Threads::Threads)
endforeach()
# The Redis module is loaded later, and must find the stand-ins too.
set_target_properties(cache_client PROPERTIES ENABLE_EXPORTS ON)
target_link_libraries(cache_client PRIVATE ${CMAKE_DL_LIBS})
hotkern_add_test(cache_soak cache_soak 8 3000)
hotkern_add_test(driver_soak cache_soak 2 600 1 2)
hotkern_label_threads(cache_soak cache_soak)

# The bundle was made by that release, from these files. Never make it anew: it proves that shipped ones still serve.
add_executable(cache_released programs/released.cpp)
target_include_directories(cache_released PRIVATE ${PROJECT_SOURCE_DIR}/examples)
target_link_libraries(cache_released PRIVATE hotkern::hotkern)
add_executable(cache_released_algorithms programs/released_algorithms.cpp)
target_link_libraries(cache_released_algorithms PRIVATE hotkern::hotkern)
file(COPY released/ DESTINATION ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/cache_released_files)

hotkern_add_tests(cache hotkern::hotkern)
hotkern_label_threads(cache test_cache)
add_dependencies(test_cache cache_client cache_released cache_released_algorithms)
if(TARGET hotkern_cli)
    add_dependencies(test_cache hotkern_cli)
endif()
target_compile_definitions(test_cache PRIVATE HOTKERN_HAS_REDIS=$<TARGET_EXISTS:hotkern_redis>)

add_subdirectory(parts)
