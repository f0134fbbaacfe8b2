hotkern_add_tests(trace hotkern_test_devices)

hotkern_add_test(trace_misuse ${CMAKE_COMMAND}
    -D COMPILER=${CMAKE_CXX_COMPILER} -D INCLUDE=${PROJECT_SOURCE_DIR}/include
    -D SOURCE=${CMAKE_CURRENT_SOURCE_DIR}/misuse.cpp -P ${CMAKE_CURRENT_SOURCE_DIR}/../misuse/check.cmake)

# The other compiler could not link a library that needs this one's sanitizers.
if(NOT HOTKERN_SANITIZE)
    find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
    hotkern_add_test(trace_examples ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/examples_test.py
        $<TARGET_FILE:example_traced_sources> $<TARGET_FILE:hotkern> ${CMAKE_CXX_COMPILER})
endif()
