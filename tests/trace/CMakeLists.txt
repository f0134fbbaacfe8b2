hotkern_add_tests(trace hotkern_test_devices SHARDS 3)

# These are about compilers, and the other compiler could not link a library that needs this one's sanitizers.
if(HOTKERN_SANITIZE)
    return()
endif()

hotkern_add_test(trace_misuse ${CMAKE_COMMAND}
    -D COMPILER=${CMAKE_CXX_COMPILER} -D INCLUDE=${PROJECT_SOURCE_DIR}/include
    -D SOURCE=${CMAKE_CURRENT_SOURCE_DIR}/misuse.cpp -P ${CMAKE_CURRENT_SOURCE_DIR}/../misuse/check.cmake)

find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
hotkern_add_test(trace_examples ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/examples_test.py
    $<TARGET_FILE:example_traced_sources> $<TARGET_FILE:hotkern> ${CMAKE_CXX_COMPILER} -v)
