"""The kernel of foreign_launches.py behind tvm-ffi, as its users write one: with its checks, on the current stream."""

from typing import Any

import tvm_ffi.cpp

SOURCE = """
__global__ void axpy_kernel(float *y, const float *x, float a, int n) {
    int i = threadIdx.x;
    if (i < n)
        y[i] += a * x[i];
}

void axpy(tvm::ffi::TensorView y, tvm::ffi::TensorView x, double a, int n) {
    const DLDataType f32{kDLFloat, 32, 1};
    TVM_FFI_ICHECK(y.dtype() == f32 && x.dtype() == f32 && y.IsContiguous() && x.IsContiguous());
    TVM_FFI_ICHECK(y.device().device_type == kDLCUDA && x.device().device_type == kDLCUDA);
    const auto stream = static_cast<cudaStream_t>(TVMFFIEnvGetStream(kDLCUDA, y.device().device_id));
    axpy_kernel<<<1, 64, 0, stream>>>(static_cast<float *>(y.data_ptr()), static_cast<const float *>(x.data_ptr()),
                                      static_cast<float>(a), n);
}
"""

# The module must live as long as its function is called.
module = tvm_ffi.cpp.load_inline("hotkern_bench_axpy", cuda_sources=SOURCE, functions=["axpy"])
axpy: Any = module.axpy
