# Each <name>_fuzzer.cpp becomes the program <name>_fuzzer under the fuzz preset. Other builds only compile them.

# An archive, so that a fuzzer links just the code that it reaches.
add_library(hotkern_fuzzed STATIC EXCLUDE_FROM_ALL)
foreach(part IN ITEMS hotkern_support hotkern_dialect hotkern_scanner hotkern_template hotkern_cache hotkern_npy)
    if(TARGET ${part})
        target_link_libraries(hotkern_fuzzed PUBLIC ${part})
    endif()
endforeach()

add_custom_target(fuzzers)
file(GLOB sources CONFIGURE_DEPENDS *_fuzzer.cpp)
foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    if(HOTKERN_FUZZ)
        add_executable(${name} ${source})
        target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    else()
        add_library(${name} OBJECT ${source})
        target_compile_options(${name} PRIVATE -O0)
    endif()
    target_link_libraries(${name} PRIVATE hotkern_fuzzed)
    add_dependencies(fuzzers ${name})
endforeach()
