# bench/run.py runs these. A comparison whose driver library, toolkit or peer is not installed is left out.

find_package(OpenCL QUIET)
find_package(CUDAToolkit 12 QUIET)
find_package(Boost 1.66 QUIET COMPONENTS filesystem)

function(hotkern_add_benchmark name source)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE Threads::Threads ${ARGN})
endfunction()

hotkern_add_benchmark(start_hotkern programs/start_hotkern.cpp hotkern)
hotkern_add_benchmark(input_check programs/input_check.cpp hotkern)
hotkern_add_benchmark(variants_hotkern programs/variants_hotkern.cpp hotkern)

if(OpenCL_FOUND)
    hotkern_add_benchmark(start_opencl programs/start_bare.cpp OpenCL::OpenCL)
    hotkern_add_benchmark(launch_opencl programs/launch.cpp hotkern OpenCL::OpenCL)
    hotkern_add_benchmark(layer_launch programs/layer_launch.cpp ${CMAKE_DL_LIBS})
    add_library(build_timer MODULE programs/build_timer.cpp)
    foreach(name IN ITEMS layer_launch build_timer) # they must not link a loader
        target_include_directories(${name} SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
    endforeach()
    if(Boost_FOUND)
        hotkern_add_benchmark(peer_boost programs/peer_boost.cpp OpenCL::OpenCL Boost::filesystem)
    endif()
endif()

if(CUDAToolkit_FOUND)
    hotkern_add_benchmark(start_cuda programs/start_bare.cpp)
    hotkern_add_benchmark(launch_cuda programs/launch.cpp hotkern)
    hotkern_add_benchmark(variants_nvrtc programs/variants_nvrtc.cpp)
    foreach(name IN ITEMS start_cuda launch_cuda variants_nvrtc)
        target_link_libraries(${name} PRIVATE CUDA::cuda_driver ${CMAKE_DL_LIBS})
        target_compile_definitions(${name} PRIVATE BENCH_CUDA)
        # The driver's stub, which the linker reads, must not be found at run time.
        set_target_properties(${name} PROPERTIES BUILD_WITH_INSTALL_RPATH ON
            INSTALL_RPATH "$ORIGIN/../${CMAKE_INSTALL_LIBDIR}")
    endforeach()
endif()

# Each of these makes its own comparison, and prints it.
file(GLOB whole_benchmarks CONFIGURE_DEPENDS *_bench.cpp)
foreach(source IN LISTS whole_benchmarks)
    cmake_path(GET source STEM name)
    hotkern_add_benchmark(${name} ${source} hotkern)
endforeach()

# CUB's own sum and scan, which only nvcc can build. It runs on sm_90 and later.
if(CUDAToolkit_NVCC_EXECUTABLE AND TARGET CUDA::cudart_static)
    add_custom_command(OUTPUT cub_sum.o DEPENDS programs/cub_sum.cu COMMENT "Building CUB's sum"
        COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -O2 -arch=sm_90 -Xcompiler -fPIC
            -c ${CMAKE_CURRENT_SOURCE_DIR}/programs/cub_sum.cu -o cub_sum.o)
    target_sources(trace_bench PRIVATE cub_sum.o)
    target_link_libraries(trace_bench PRIVATE CUDA::cudart_static)
    target_compile_definitions(trace_bench PRIVATE BENCH_CUB)
endif()
