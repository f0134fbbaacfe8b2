find_package(CUDAToolkit 12 QUIET)
if(NOT (TARGET CUDA::cublas AND TARGET CUDA::cudart))
    message(STATUS "The cuBLAS example is left out: it needs a CUDA toolkit")
    return()
endif()

hotkern_add_example(cublas LIBRARIES CUDA::cublas CUDA::cudart)
