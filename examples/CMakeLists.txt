# Each folder is one example, or a few that belong together.

# hotkern_add_example(name [SOURCES file...] [FILES file...] [LIBRARIES target...] [ARGUMENTS word...] [NO_TEST])
#
# Builds example_<name>, by default from <name>.cpp, into examples/<folder>/ of the build tree. The folder's kernel
# files (.cl, .cu, .cuh, .hk, .h) and FILES are copied beside it, and it runs there as the test example_<name>.
# An example that cannot run on this machine prints why and exits with status 77.
function(hotkern_add_example name)
    cmake_parse_arguments(PARSE_ARGV 1 example NO_TEST "" "SOURCES;FILES;LIBRARIES;ARGUMENTS")
    if(NOT example_SOURCES)
        set(example_SOURCES ${name}.cpp)
    endif()
    add_executable(example_${name} ${example_SOURCES})
    target_link_libraries(example_${name} PRIVATE hotkern::hotkern ${example_LIBRARIES})
    set_target_properties(example_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

    file(GLOB_RECURSE kernels CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cl *.cu *.cuh *.hk *.h)
    foreach(file IN LISTS kernels example_FILES)
        configure_file(${file} ${file} COPYONLY)
    endforeach()

    if(NOT example_NO_TEST)
        hotkern_add_test(example_${name} example_${name} ${example_ARGUMENTS})
        set_property(TEST example_${name} PROPERTY LABELS examples)
        # For scripts/gpu-check, which runs a build tree that was moved, where ctest cannot.
        file(RELATIVE_PATH folder ${PROJECT_BINARY_DIR} ${CMAKE_CURRENT_BINARY_DIR})
        list(JOIN example_ARGUMENTS " " arguments)
        set_property(GLOBAL APPEND_STRING PROPERTY HOTKERN_EXAMPLES "${folder}/example_${name} ${arguments}\n")
    endif()
endfunction()

hotkern_add_subfolders()

get_property(examples GLOBAL PROPERTY HOTKERN_EXAMPLES)
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/examples.txt "${examples}")
