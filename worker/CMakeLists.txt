add_executable(hotkern-worker main.cpp)
target_link_libraries(hotkern-worker PRIVATE hotkern)
hotkern_install_private(hotkern-worker)
