find_package(CUDAToolkit 12 QUIET)
if(NOT (TARGET CUDA::cublas AND TARGET CUDA::cudart))
    hotkern_skip_test(example_cublas "it needs a GPU and a CUDA toolkit")
    return()
endif()

hotkern_add_example(cublas LIBRARIES CUDA::cublas CUDA::cudart)
