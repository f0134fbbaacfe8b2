# What every test gets.

set(HOTKERN_TEST_TIMEOUT 600 CACHE STRING "Seconds that a test may take, unless it sets its own limit")

# As add_test(NAME name COMMAND ...), with a time-out and with caches of the test's own under the build tree.
# Exit status 77 means skipped. To add variables, use set_property(TEST name APPEND PROPERTY ENVIRONMENT ...).
function(hotkern_add_test name)
    add_test(NAME ${name} COMMAND ${ARGN})
    set(scratch ${PROJECT_BINARY_DIR}/scratch/${name})
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT ${HOTKERN_TEST_TIMEOUT} ENVIRONMENT
        "HOTKERN_CACHE_DIR=${scratch}/hotkern;POCL_CACHE_DIR=${scratch}/pocl;CUDA_CACHE_PATH=${scratch}/cuda")
    if(HOTKERN_SANITIZE)
        set(suppressions print_suppressions=0:suppressions=${PROJECT_SOURCE_DIR}/.ci)
        set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT
            # CUDA's driver maps memory in the gap, and the leak checker misreads the thread-local data of LLVM.
            ASAN_OPTIONS=protect_shadow_gap=0:intercept_tls_get_addr=0
            UBSAN_OPTIONS=print_stacktrace=1
            LSAN_OPTIONS=${suppressions}/lsan.supp
            TSAN_OPTIONS=${suppressions}/tsan.supp:second_deadlock_stack=1)
    endif()
endfunction()

# Adds each folder below the current one that has a CMakeLists.txt.
function(hotkern_add_subfolders)
    file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
    foreach(list IN LISTS lists)
        cmake_path(GET list PARENT_PATH folder)
        add_subdirectory(${folder})
    endforeach()
endfunction()
