find_package(OpenCL QUIET)
if(NOT OpenCL_FOUND OR NOT HOTKERN_BUILD_CLI)
    hotkern_skip_test(layer "it needs the command, and an OpenCL loader to link")
    return()
endif()

find_package(nlohmann_json REQUIRED)
add_executable(layer_observer observer.cpp transcript.cpp)
target_link_libraries(layer_observer PRIVATE OpenCL::OpenCL Threads::Threads)

hotkern_add_tests(layer hotkern_test_devices nlohmann_json::nlohmann_json)
set_property(TEST layer PROPERTY COST 10)
add_dependencies(test_layer layer_observer hotkern_cli)
target_compile_definitions(test_layer PRIVATE HOTKERN_OPENCL_LOADER="${OpenCL_LIBRARY}")

add_executable(test_layer_applications applications/applications_test.cpp)
target_link_libraries(test_layer_applications PRIVATE hotkern_test_devices nlohmann_json::nlohmann_json GTest::gmock_main)
target_compile_definitions(test_layer_applications PRIVATE
    HOTKERN_PYTHON="${HOTKERN_PYTHON}" HOTKERN_BENCH_PROGRAMS="${PROJECT_SOURCE_DIR}/bench/programs")
target_compile_options(test_layer_applications PRIVATE -O0)
add_dependencies(test_layer_applications hotkern_cli)
hotkern_add_test(layer_applications test_layer_applications)
set_tests_properties(layer_applications PROPERTIES LABELS slow COST 20)
