# What the core links privately. Drivers and NVRTC are loaded at run time and are not needed here.

find_package(Threads REQUIRED)
find_package(fmt 8 REQUIRED)
find_path(HOTKERN_XXHASH_INCLUDE xxhash.h REQUIRED)
find_path(HOTKERN_ZSTD_INCLUDE zstd.h REQUIRED)
find_path(HOTKERN_OPENCL_INCLUDE CL/cl.h REQUIRED)
find_library(HOTKERN_ZSTD_LIBRARY zstd REQUIRED)

# xxHash is compiled in, and of OpenCL only the headers are used.
add_library(hotkern_dependencies INTERFACE)
target_include_directories(hotkern_dependencies SYSTEM INTERFACE
    ${HOTKERN_XXHASH_INCLUDE} ${HOTKERN_ZSTD_INCLUDE} ${HOTKERN_OPENCL_INCLUDE})
target_link_libraries(hotkern_dependencies INTERFACE fmt::fmt ${HOTKERN_ZSTD_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS})
