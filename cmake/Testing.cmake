# What every test gets.

set(HOTKERN_TEST_TIMEOUT 600 CACHE STRING "Seconds that a test may take, unless it sets its own limit")
set(HOTKERN_TEST_DRIVER_CACHES ${PROJECT_BINARY_DIR}/scratch/drivers CACHE PATH
    "Where the drivers keep their own caches during tests. A test that is about one uses a folder of its own.")

# As add_test(NAME name COMMAND ...), with a time-out and with a cache of the test's own under the build tree.
# Exit status 77 means skipped. To add variables, use set_property(TEST name APPEND PROPERTY ENVIRONMENT ...).
function(hotkern_add_test name)
    add_test(NAME ${name} COMMAND ${ARGN})
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT ${HOTKERN_TEST_TIMEOUT})
    set_property(TEST ${name} PROPERTY ENVIRONMENT HOTKERN_CACHE_DIR=${PROJECT_BINARY_DIR}/scratch/${name}/hotkern
        POCL_CACHE_DIR=${HOTKERN_TEST_DRIVER_CACHES}/pocl CUDA_CACHE_PATH=${HOTKERN_TEST_DRIVER_CACHES}/cuda)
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

# Stands for a test that cannot be built here, so that it shows as skipped and is not just missing.
function(hotkern_skip_test name reason)
    hotkern_add_test(${name} sh -c "echo \"skipped: $0\" && exit 77" "${reason}")
endfunction()

# Has the whole of a test run under ThreadSanitizer. `program` is its target.
add_custom_target(thread_tests)
function(hotkern_label_threads name program)
    set_property(TEST ${name} APPEND PROPERTY LABELS threads)
    add_dependencies(thread_tests ${program})
endfunction()

# Adds each folder below the current one that has a CMakeLists.txt.
function(hotkern_add_subfolders)
    file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
    foreach(list IN LISTS lists)
        cmake_path(GET list PARENT_PATH folder)
        add_subdirectory(${folder})
    endforeach()
endfunction()
