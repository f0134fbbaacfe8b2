# Apart from the rest, because its fuzzer takes it without the library.
set(npy_sources ${CMAKE_CURRENT_SOURCE_DIR}/npy.cpp ${CMAKE_CURRENT_SOURCE_DIR}/host_array.cpp)
add_library(hotkern_npy OBJECT ${npy_sources})
target_include_directories(hotkern_npy PUBLIC ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(hotkern_npy PUBLIC fmt::fmt)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM sources ${npy_sources})
add_executable(hotkern_cli ${sources})
target_link_libraries(hotkern_cli PRIVATE
    hotkern::hotkern hotkern_npy CLI11::CLI11 nlohmann_json::nlohmann_json Threads::Threads)
# CLI11 is most of the compile time, and a unity build reads it once.
set_target_properties(hotkern_cli PROPERTIES OUTPUT_NAME hotkern UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(hotkern_cli PRIVATE $<$<CONFIG:Release>:-O1>)
add_dependencies(hotkern_cli hotkern_private hotkern_layer)
file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
target_compile_definitions(hotkern_cli PRIVATE HOTKERN_LIBRARIES_FROM_COMMAND="${to_libraries}")
hotkern_install(hotkern_cli ${CMAKE_INSTALL_BINDIR})
