# The package is put together in python/hotkern of the build tree: set PYTHONPATH to that python/ to use it from there.

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module OPTIONAL_COMPONENTS Development.SABIModule)
set(HOTKERN_PYTHON ${Python_EXECUTABLE} CACHE INTERNAL "For scripts/gpu-check")
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
    OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind CONFIG)
if(NOT nanobind_FOUND)
    message(FATAL_ERROR "${Python_EXECUTABLE} has no nanobind. Run: scripts/venv-install -r python/requirements.txt")
endif()

# DLPack 1.2 has the C exchange table. Its makers ship their header in apache-tvm-ffi, which is found, not imported.
execute_process(COMMAND ${Python_EXECUTABLE} -c
    "import importlib.util; print(importlib.util.find_spec('tvm_ffi').submodule_search_locations[0])"
    OUTPUT_VARIABLE tvm_ffi_folder OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_path(DLPACK_INCLUDE_DIR dlpack/dlpack.h HINTS ${tvm_ffi_folder}/include NO_CACHE)
if(DLPACK_INCLUDE_DIR)
    file(STRINGS ${DLPACK_INCLUDE_DIR}/dlpack/dlpack.h has_exchange_table REGEX "DLPackExchangeAPIHeader")
endif()
if(NOT has_exchange_table)
    message(FATAL_ERROR "The Python package needs dlpack/dlpack.h of DLPack 1.2 or later. "
        "Run: ${Python_EXECUTABLE} -m pip install apache-tvm-ffi, or set DLPACK_INCLUDE_DIR")
endif()

# nanobind's own sources are not held to this project's warnings.
get_directory_property(compile_options COMPILE_OPTIONS)
set_directory_properties(PROPERTIES COMPILE_OPTIONS "")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(unity ${CMAKE_UNITY_BUILD})
set(CMAKE_UNITY_BUILD OFF)

set(package ${CMAKE_CURRENT_BINARY_DIR}/hotkern)
file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(hotkern_python STABLE_ABI NB_STATIC NB_SUPPRESS_WARNINGS NB_DOMAIN hotkern NOMINSIZE ${sources})
target_link_libraries(hotkern_python PRIVATE hotkern::hotkern)
target_include_directories(hotkern_python SYSTEM PRIVATE ${DLPACK_INCLUDE_DIR})
target_compile_options(hotkern_python PRIVATE ${compile_options} -fno-plt)
set_target_properties(hotkern_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package} UNITY_BUILD "${unity}")
add_dependencies(hotkern_python hotkern_private)

file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} hotkern/*.py hotkern/*.pyi hotkern/py.typed)
if(HOTKERN_BUILD_TESTS)
    file(GLOB_RECURSE test_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} tests/*.py)
endif()
foreach(file IN LISTS files test_files)
    add_custom_command(OUTPUT ${file} DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${file} COMMENT ""
        COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/${file} ${CMAKE_CURRENT_BINARY_DIR}/${file})
    list(APPEND copies ${CMAKE_CURRENT_BINARY_DIR}/${file})
endforeach()
add_custom_target(hotkern_python_files DEPENDS ${copies})
add_dependencies(hotkern_python hotkern_python_files)

if(SKBUILD)
    include(Wheel.cmake)
endif()

file(GLOB suites CONFIGURE_DEPENDS tests/*_test.py tests/test_*.py)
if(HOTKERN_BUILD_TESTS)
    foreach(suite IN LISTS suites)
        cmake_path(GET suite STEM name)
        string(REGEX REPLACE "^test_|_test$" "" name ${name})
        hotkern_add_test(python_${name} ${Python_EXECUTABLE} -m pytest -q -rs -p no:cacheprovider ${suite})
        set_property(TEST python_${name} APPEND PROPERTY ENVIRONMENT PYTHONPATH=${CMAKE_CURRENT_BINARY_DIR})
    endforeach()
endif()
