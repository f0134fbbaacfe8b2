hotkern_add_tests(cuda hotkern_cuda hotkern_backend hotkern_scanner hotkern_dialect hotkern_support)

# Where a toolkit is installed, hotkern's own declarations of its API are held against its headers.
file(GLOB wheels ${PROJECT_SOURCE_DIR}/.venv/lib/python3*/site-packages/nvidia/cu13)
find_path(HOTKERN_CUDA_INCLUDE nvrtc.h HINTS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda ${wheels} PATH_SUFFIXES include)
if(HOTKERN_CUDA_INCLUDE)
    target_include_directories(test_cuda SYSTEM PRIVATE ${HOTKERN_CUDA_INCLUDE})
endif()
