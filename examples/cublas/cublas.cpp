// hotkern as a guest of the CUDA runtime. cuBLAS alternates with a templated kernel that takes a struct and 100 KB of
// shared memory, first on the application's stream and then inside its graph capture.

#include <hotkern/hotkern.hpp>

#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

namespace hk = hotkern;

namespace {

struct Affine {
    float scale;
    double shift;
};
HOTKERN_STRUCT(Affine, scale, shift);

constexpr int tile = 25600; // floats: 100 KB
constexpr int tiles = 8;
constexpr int n = tile * tiles;
constexpr std::size_t bytes = n * sizeof(float);
constexpr float alpha = 3;
constexpr Affine map{2, -5};

void check(int status, const char *what) {
    if (status != 0)
        throw std::runtime_error(std::string(what) + " failed with " + std::to_string(status));
}

float *copy_to_device(const std::vector<float> &host, cudaStream_t stream) {
    void *memory = nullptr;
    check(cudaMalloc(&memory, bytes), "cudaMalloc");
    check(cudaMemcpyAsync(memory, host.data(), bytes, cudaMemcpyHostToDevice, stream), "cudaMemcpyAsync");
    return static_cast<float *>(memory);
}

/// Three steps: one on the stream, and two replays of a captured one.
void run_steps(cudaStream_t stream, cublasHandle_t blas, const float *x, float *y) {
    const auto context = hk::Context::adopt(hk::Api::cuda, nullptr); // the runtime's, which is current
    const auto queue = hk::Queue::adopt(context, stream);
    const std::string instance = "mirror<float, " + std::to_string(tile) + ">";
    const hk::Program program{
        context, hk::Source::file("mirror.cu"), {.instances = {instance}, .structs = hk::types_of<Affine>()}};
    const auto mirror = program.kernel<void(float *, Affine, hk::Local<float>)>(instance);

    const auto step = [&] {
        check(cublasSaxpy(blas, n, &alpha, x, 1, y, 1), "cublasSaxpy");
        mirror(queue, {.groups = tiles, .local = 256}, hk::NativeBuffer<float>{y}, map, hk::local<float>(tile));
    };
    step();

    cudaGraph_t graph = nullptr;
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), "cudaStreamBeginCapture");
    step();
    check(cudaStreamEndCapture(stream, &graph), "cudaStreamEndCapture");

    cudaGraphExec_t executable = nullptr;
    check(cudaGraphInstantiate(&executable, graph, 0), "cudaGraphInstantiate");
    for (int replay = 0; replay < 2; ++replay)
        check(cudaGraphLaunch(executable, stream), "cudaGraphLaunch");
    queue.finish(); // the graph uses the program's code, so the program must outlive its launches
    check(cudaGraphExecDestroy(executable), "cudaGraphExecDestroy");
    check(cudaGraphDestroy(graph), "cudaGraphDestroy");
}

void step_on_host(const std::vector<float> &x, std::vector<float> &y) {
    for (int i = 0; i < n; ++i)
        y[i] = static_cast<float>(map.scale * (y[i] + alpha * x[i]) + map.shift);
    for (auto first = y.begin(); first != y.end(); first += tile)
        std::reverse(first, first + tile);
}

} // namespace

int main() try {
    int shared_limit = 0;
    if (const cudaError_t status = cudaDeviceGetAttribute(&shared_limit, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0)) {
        std::printf("skipped: no CUDA device: %s\n", cudaGetErrorString(status));
        return 77;
    }
    if (static_cast<std::size_t>(shared_limit) < tile * sizeof(float)) {
        std::printf("skipped: the GPU has only %d bytes of shared memory for a block\n", shared_limit);
        return 77;
    }

    cudaStream_t stream = nullptr;
    cublasHandle_t blas = nullptr;
    check(cudaSetDevice(0), "cudaSetDevice");
    check(cudaStreamCreate(&stream), "cudaStreamCreate");
    check(cublasCreate(&blas), "cublasCreate");
    check(cublasSetStream(blas, stream), "cublasSetStream");

    // Small whole numbers, so that every result is exact.
    std::vector<float> host_x(n), expected(n), result(n);
    for (int i = 0; i < n; ++i) {
        host_x[i] = static_cast<float>(i % 101);
        expected[i] = static_cast<float>(i % 13);
    }
    float *const x = copy_to_device(host_x, stream);
    float *const y = copy_to_device(expected, stream);

    run_steps(stream, blas, x, y);

    // hotkern's objects are gone, and the stream and the memory are still the application's.
    check(cudaMemcpyAsync(result.data(), y, bytes, cudaMemcpyDeviceToHost, stream), "cudaMemcpyAsync");
    check(cudaStreamSynchronize(stream), "cudaStreamSynchronize");
    check(cudaFree(x), "cudaFree");
    check(cudaFree(y), "cudaFree");
    check(cublasDestroy(blas), "cublasDestroy");
    check(cudaStreamDestroy(stream), "cudaStreamDestroy");

    for (int step = 0; step < 3; ++step)
        step_on_host(host_x, expected);
    int wrong = 0;
    for (int i = 0; i < n; ++i)
        wrong += result[i] != expected[i];
    std::printf("cuBLAS and hotkern in turn, on a stream and in a graph: y[0] = %g, %d wrong\n", result[0], wrong);
    return wrong == 0 ? 0 : 1;
} catch (const std::exception &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
