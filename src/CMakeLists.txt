# One object library a layer: the shared library takes them all, and a layer's tests link just what they need.
function(hotkern_add_layer name folder)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    if(NOT sources)
        return()
    endif()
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

hotkern_add_layer(support support)
hotkern_add_layer(source source)
hotkern_add_layer(template source/template)
hotkern_add_layer(cache cache)
hotkern_add_layer(backend backend)
hotkern_add_layer(opencl backend/opencl)
hotkern_add_layer(cuda backend/cuda)
hotkern_add_layer(trace trace)
hotkern_add_layer(runtime runtime)
add_subdirectory(cache/redis)

set_source_files_properties(support/hash.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -O2)
set_source_files_properties(runtime/names.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_DEFINITIONS HOTKERN_VERSION="${PROJECT_VERSION}")
