add_executable(hotkern-worker main.cpp)
target_link_libraries(hotkern-worker PRIVATE hotkern)
set_target_properties(hotkern-worker PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/hotkern
    INSTALL_RPATH "$ORIGIN/..")
install(TARGETS hotkern-worker RUNTIME DESTINATION ${CMAKE_INSTALL_LIBDIR}/hotkern)
