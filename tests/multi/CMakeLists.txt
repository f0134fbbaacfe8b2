hotkern_add_tests(multi hotkern_test_devices hotkern_dependencies)
# No real device has limits small enough to test the folding of a grid, so its plain functions are linked as they are.
target_sources(test_multi PRIVATE ${PROJECT_SOURCE_DIR}/src/runtime/static_kernel/virtual_grid.cpp)
target_include_directories(test_multi PRIVATE ${PROJECT_SOURCE_DIR}/src)

hotkern_add_test(multi_unlike_devices test_multi --gtest_filter=UnlikeDevices.*)
set_property(TEST multi_unlike_devices APPEND PROPERTY ENVIRONMENT "POCL_DEVICES=pthread basic")
