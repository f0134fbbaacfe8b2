# One object library a layer: the shared library takes them all, and a layer's tests link just what they need.
function(hotkern_add_layer name)
    list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
    file(GLOB sources CONFIGURE_DEPENDS ${patterns})
    list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/cache/redis/module.cpp)
    add_library(hotkern_${name} OBJECT ${sources})
    target_include_directories(hotkern_${name} PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
    target_link_libraries(hotkern_${name} PUBLIC hotkern_dependencies)
    target_compile_options(hotkern_${name} PRIVATE -fno-semantic-interposition -fno-plt)
    set_target_properties(hotkern_${name} PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
    target_link_libraries(hotkern PRIVATE hotkern_${name})
endfunction()

add_library(hotkern SHARED)
add_library(hotkern::hotkern ALIAS hotkern)
target_compile_features(hotkern PUBLIC cxx_std_20)
target_include_directories(hotkern PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(hotkern PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
# nodelete: background threads and exit handlers run the library's code, so it must never be unloaded.
target_link_options(hotkern PRIVATE LINKER:-z,nodelete LINKER:-z,now LINKER:-Bsymbolic-functions)

hotkern_add_layer(support support support/*)
hotkern_add_layer(dialect dialect)
hotkern_add_layer(scanner scanner)
hotkern_add_layer(template template)
hotkern_add_layer(cache cache cache/redis)
hotkern_add_layer(backend backend)
hotkern_add_layer(opencl backend/opencl)
hotkern_add_layer(cuda backend/cuda backend/cuda/*)
hotkern_add_layer(trace trace)
foreach(part IN ITEMS device cache build launch array multi static_kernel traced)
    hotkern_add_layer(runtime_${part} runtime/${part})
endforeach()
add_subdirectory(cache/redis)

set_source_files_properties(support/hash.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -O2)
set_source_files_properties(runtime/device/names.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_DEFINITIONS HOTKERN_VERSION="${PROJECT_VERSION}")
