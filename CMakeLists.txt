cmake_minimum_required(VERSION 3.22)
project(hotkern VERSION 0.1.0 DESCRIPTION "Compiles, caches and launches GPU kernels at run time" LANGUAGES C CXX)

option(HOTKERN_BUILD_CLI "Build the hotkern command" ON)
option(HOTKERN_BUILD_TESTS "Build the tests and the examples" OFF)
option(HOTKERN_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(HOTKERN_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)
set(HOTKERN_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined")

include(GNUInstallDirs)
include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)

add_subdirectory(src)
if(HOTKERN_BUILD_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
