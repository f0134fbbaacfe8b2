add_executable(background_host host.cpp)
target_link_libraries(background_host PRIVATE hotkern::hotkern hotkern_test_common)

hotkern_add_tests(background hotkern_test_devices)
set_property(TEST background PROPERTY COST 20)
hotkern_label_threads(background test_background)
add_dependencies(test_background background_host hotkern-worker)
target_compile_definitions(test_background PRIVATE HOTKERN_LIBRARY_FOLDER="${CMAKE_INSTALL_LIBDIR}")
