# These test scripts, and programs that could not link a sanitized library.
if(HOTKERN_SANITIZE)
    return()
endif()

find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

hotkern_add_test(layers ${Python3_EXECUTABLE} ${PROJECT_SOURCE_DIR}/scripts/check_layers.py)
hotkern_add_test(layer_check ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/check_layers_test.py)
hotkern_add_test(skip_check ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/check_skips_test.py)

foreach(case IN ITEMS Installed Embedding Headers)
    string(TOLOWER package_${case} test)
    hotkern_add_test(${test} ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/package_test.py -v ${case})
    set_property(TEST ${test} APPEND PROPERTY ENVIRONMENT
        BUILD_TREE=${PROJECT_BINARY_DIR} CMAKE=${CMAKE_COMMAND} CXX=${CMAKE_CXX_COMPILER}
        VERSION=${PROJECT_VERSION} LIBDIR=${CMAKE_INSTALL_LIBDIR} HAS_CLI=$<TARGET_EXISTS:hotkern_cli>)
    set_tests_properties(${test} PROPERTIES RESOURCE_LOCK install_manifest COST 15)
endforeach()
