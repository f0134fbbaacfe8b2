#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

// With no scratch memory it only sets `scratch_bytes`. Returns a cudaError_t.
extern "C" int cub_sum(void *scratch, size_t *scratch_bytes, const float *in, float *out, int count, void *stream) {
    return cub::DeviceReduce::Sum(scratch, *scratch_bytes, in, out, count, static_cast<cudaStream_t>(stream));
}

// The same for the running sums.
extern "C" int cub_scan(void *scratch, size_t *scratch_bytes, const float *in, float *out, int count, void *stream) {
    return cub::DeviceScan::InclusiveSum(scratch, *scratch_bytes, in, out, count, static_cast<cudaStream_t>(stream));
}
