hotkern_add_tests(conformance hotkern_test_devices ${CMAKE_DL_LIBS} SHARDS 3)
target_sources(test_conformance PRIVATE fixture.cpp host.cpp main.cpp)
target_include_directories(test_conformance SYSTEM PRIVATE ${HOTKERN_OPENCL_INCLUDE})

# Plays the scenes that need a process of their own.
add_executable(conformance_scenes scenes.cpp allocations.cpp)
target_link_libraries(conformance_scenes PRIVATE hotkern_test_devices ${CMAKE_DL_LIBS})
add_dependencies(test_conformance conformance_scenes)

if(HOTKERN_SANITIZE)
    target_compile_definitions(test_conformance PRIVATE HOTKERN_SANITIZED)
    target_compile_definitions(conformance_scenes PRIVATE HOTKERN_SANITIZED)
endif()
