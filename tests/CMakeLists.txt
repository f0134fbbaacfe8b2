find_package(GTest REQUIRED)
include(GoogleTest)

add_library(hotkern_test_common STATIC common/files.cpp common/process.cpp)
target_include_directories(hotkern_test_common PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(hotkern_test_common PUBLIC GTest::gmock GTest::gtest)

# For tests of the whole library: a fixture that runs on every device.
add_library(hotkern_test_devices STATIC common/devices.cpp)
target_link_libraries(hotkern_test_devices PUBLIC hotkern::hotkern hotkern_test_common)

# Makes the program test_<name> of the current folder's *_test.cpp files. Further arguments are what it links.
# With SHARDS n, a long program runs as the tests <name>.1 to <name>.n, which start before the short ones.
function(hotkern_add_tests name)
    cmake_parse_arguments(PARSE_ARGV 1 tests "" SHARDS "")
    file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
    add_executable(test_${name} ${sources})
    target_link_libraries(test_${name} PRIVATE ${tests_UNPARSED_ARGUMENTS} hotkern_test_common GTest::gmock_main)
    target_compile_options(test_${name} PRIVATE -O0) # tests gain nothing from the optimiser's time
    if(NOT tests_SHARDS)
        hotkern_add_test(${name} test_${name})
        return()
    endif()
    foreach(shard RANGE 1 ${tests_SHARDS})
        math(EXPR index "${shard} - 1")
        hotkern_add_test(${name}.${shard} test_${name})
        set_property(TEST ${name}.${shard} APPEND PROPERTY ENVIRONMENT
            GTEST_TOTAL_SHARDS=${tests_SHARDS} GTEST_SHARD_INDEX=${index})
        set_property(TEST ${name}.${shard} PROPERTY COST 10)
    endforeach()
endfunction()

hotkern_add_subfolders()
