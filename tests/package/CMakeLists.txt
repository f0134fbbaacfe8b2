find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

hotkern_add_test(layers ${Python3_EXECUTABLE} ${PROJECT_SOURCE_DIR}/scripts/check_layers.py)
hotkern_add_test(layer_check ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/check_layers_test.py)

# A sanitized library can be linked only into sanitized programs.
if(NOT HOTKERN_SANITIZE)
    foreach(case IN ITEMS Installed Embedding Headers)
        string(TOLOWER package_${case} test)
        hotkern_add_test(${test} ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/package_test.py -v ${case})
        set_property(TEST ${test} APPEND PROPERTY ENVIRONMENT
            BUILD_TREE=${PROJECT_BINARY_DIR} CMAKE=${CMAKE_COMMAND} CXX=${CMAKE_CXX_COMPILER}
            VERSION=${PROJECT_VERSION} LIBDIR=${CMAKE_INSTALL_LIBDIR} HAS_CLI=$<TARGET_EXISTS:hotkern_cli>)
        set_property(TEST ${test} PROPERTY RESOURCE_LOCK install_manifest)
    endforeach()
endif()
