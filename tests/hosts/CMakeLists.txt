# A stand-in for NVIDIA's driver, in a folder of its own so that only a process which asks for it finds it.
add_library(fake_cuda MODULE fake_cuda.cpp)
target_include_directories(fake_cuda PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
set_target_properties(fake_cuda PROPERTIES PREFIX "" OUTPUT_NAME libcuda.so.1 SUFFIX ""
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/fake_cuda)

add_executable(ending_host ending_host.cpp)
target_link_libraries(ending_host PRIVATE hotkern::hotkern ${CMAKE_DL_LIBS})

hotkern_add_tests(hosts hotkern_test_devices)
add_dependencies(test_hosts fake_cuda ending_host hotkern-worker)
