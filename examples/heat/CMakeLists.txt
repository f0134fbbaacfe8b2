find_package(PNG QUIET)
if(NOT PNG_FOUND)
    hotkern_skip_test(example_heat "it needs libpng-dev")
    return()
endif()

hotkern_add_example(heat LIBRARIES PNG::PNG)

hotkern_add_test(example_heat_on_two_devices example_heat)
set_property(TEST example_heat_on_two_devices APPEND PROPERTY ENVIRONMENT
    "POCL_DEVICES=pthread basic" HOTKERN_DEVICE=pthread,basic)
set_tests_properties(example_heat_on_two_devices PROPERTIES
    LABELS examples RESOURCE_LOCK heat.png SKIP_REGULAR_EXPRESSION "no device fits")
set_tests_properties(example_heat PROPERTIES RESOURCE_LOCK heat.png)
