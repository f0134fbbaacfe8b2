# The OpenCL layer holds a copy of the library that nothing else can reach. So its settings, counters and OpenCL
# functions are its own, whichever hotkern the application uses.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(hotkern_layer MODULE ${sources})
target_include_directories(hotkern_layer PRIVATE ${PROJECT_SOURCE_DIR}/include)
get_target_property(library_objects hotkern SOURCES)
target_sources(hotkern_layer PRIVATE ${library_objects})
target_link_libraries(hotkern_layer PRIVATE hotkern_dependencies)
# nodelete: a loader may close its layers before the exit's steps have run.
target_link_options(hotkern_layer PRIVATE LINKER:-z,nodelete LINKER:--gc-sections
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(hotkern_layer PROPERTIES UNITY_BUILD_BATCH_SIZE 0
    LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
add_dependencies(hotkern_layer hotkern_private)
# Beside the library, so that it finds the worker and the modules in the same way.
hotkern_install(hotkern_layer ${CMAKE_INSTALL_LIBDIR})

add_library(hotkern_preload MODULE preload/preload.cpp)
target_include_directories(hotkern_preload SYSTEM PRIVATE ${HOTKERN_OPENCL_INCLUDE})
target_compile_definitions(hotkern_preload PRIVATE HOTKERN_LAYER_NAME="libhotkern_layer.so")
# It is loaded into every program of a run, so it brings no run-time library along.
target_compile_options(hotkern_preload PRIVATE -fno-exceptions -fno-sanitize=all)
target_link_options(hotkern_preload PRIVATE -fno-sanitize=all LINKER:--as-needed)
target_link_libraries(hotkern_preload PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
add_dependencies(hotkern_layer hotkern_preload)
install(TARGETS hotkern_preload DESTINATION ${CMAKE_INSTALL_LIBDIR})
