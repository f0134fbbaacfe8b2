# HOTKERN_BUILD_PYTHON. It starts as ON where the tests are built without a sanitizer, and nanobind and
# apache-tvm-ffi, for DLPack's header, are at hand.

if(NOT Python_EXECUTABLE AND EXISTS ${PROJECT_SOURCE_DIR}/.venv/bin/python)
    set(Python_EXECUTABLE ${PROJECT_SOURCE_DIR}/.venv/bin/python)
endif()

set(has_nanobind OFF)
if(NOT DEFINED HOTKERN_BUILD_PYTHON AND HOTKERN_BUILD_TESTS AND NOT HOTKERN_SANITIZE)
    if(NOT Python_EXECUTABLE)
        find_program(Python_EXECUTABLE python3 NO_CACHE)
    endif()
    execute_process(COMMAND ${Python_EXECUTABLE} -c "import nanobind, tvm_ffi" RESULT_VARIABLE status ERROR_QUIET)
    if(status EQUAL 0)
        set(has_nanobind ON)
    endif()
endif()
option(HOTKERN_BUILD_PYTHON "Build the Python package" ${has_nanobind})
