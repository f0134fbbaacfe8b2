add_executable(background_host host.cpp)
target_link_libraries(background_host PRIVATE hotkern::hotkern)

hotkern_add_tests(background hotkern_test_devices)
add_dependencies(test_background background_host hotkern-worker)
target_compile_definitions(test_background PRIVATE HOTKERN_LIBRARY_FOLDER="${CMAKE_INSTALL_LIBDIR}")
