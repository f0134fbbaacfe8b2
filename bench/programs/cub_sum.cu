#include <cub/device/device_reduce.cuh>

// With no scratch memory it only sets `scratch_bytes`. Returns a cudaError_t.
extern "C" int cub_sum(void *scratch, size_t *scratch_bytes, const float *in, float *out, int count, void *stream) {
    return cub::DeviceReduce::Sum(scratch, *scratch_bytes, in, out, count, static_cast<cudaStream_t>(stream));
}
