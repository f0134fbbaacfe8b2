hotkern_add_tests(opencl hotkern_opencl hotkern_backend hotkern_scanner hotkern_dialect hotkern_support)
target_sources(test_opencl PRIVATE fixture.cpp)
target_link_libraries(test_opencl PRIVATE ${CMAKE_DL_LIBS})
