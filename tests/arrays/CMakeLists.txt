hotkern_add_tests(arrays hotkern_test_devices)
target_include_directories(test_arrays PRIVATE ${PROJECT_SOURCE_DIR}/src)
