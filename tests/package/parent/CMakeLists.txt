# A project that fetches hotkern and links it statically, under flags that suit itself and not hotkern. It compiles the
# whole library again, so .ci/run builds and runs it, and ctest does not.
cmake_minimum_required(VERSION 3.22)
project(parent C CXX)

set(CMAKE_CXX_STANDARD 14)
set(BUILD_SHARED_LIBS OFF)
add_compile_options(-Wall -Wconversion -Werror -ffast-math "$<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions;-fno-rtti>")

include(FetchContent)
set(HOTKERN_BUILD_CLI ON)
FetchContent_Declare(hotkern SOURCE_DIR ${CMAKE_CURRENT_SOURCE_DIR}/../../..)
FetchContent_MakeAvailable(hotkern)

add_executable(saxpy ${hotkern_SOURCE_DIR}/examples/c/saxpy.c)
target_link_libraries(saxpy hotkern::hotkern)
hotkern_copy_worker(saxpy)
