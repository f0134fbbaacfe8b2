#ifndef BLOCK
#define BLOCK 1024 // the largest group that the host will launch
#endif

__global__ void __launch_bounds__(BLOCK) saxpy(float *y, const float *x, float a, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        y[i] += a * x[i];
}
