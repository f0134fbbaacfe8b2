#pragma once

// The algorithms of examples/traced/kernels.hpp as one would write them by hand, in OpenCL C and in CUDA C++.

namespace bench {

inline constexpr const char *opencl_spellings = R"(
#define KERNEL kernel void
#define GLOBAL global
#define SHARED local
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#define X get_global_id(0)
#define Y get_global_id(1)
#define LOCAL_X get_local_id(0)
#define LOCAL_Y get_local_id(1)
#define WIDTH get_global_size(0)
#define FLOAT4 (float4)
)";

inline constexpr const char *cuda_spellings = R"(
#define KERNEL extern "C" __global__ void
#define GLOBAL
#define SHARED __shared__
#define BARRIER __syncthreads()
#define X (blockIdx.x * blockDim.x + threadIdx.x)
#define Y (blockIdx.y * blockDim.y + threadIdx.y)
#define LOCAL_X threadIdx.x
#define LOCAL_Y threadIdx.y
#define WIDTH (gridDim.x * blockDim.x)
#define FLOAT4 make_float4
#define atomic_add atomicAdd
#define rsqrt rsqrtf
)";

inline constexpr const char *kernels_by_hand = R"(
KERNEL saxpy(GLOBAL float *y, GLOBAL const float *x, float a, int n) {
    int i = X;
    if (i < n)
        y[i] += a * x[i];
}

KERNEL transpose(GLOBAL float *to, GLOBAL const float *from, int rows, int columns, int stride0, int stride1) {
    int column = X, row = Y;
    if (row < rows && column < columns)
        to[row * columns + column] = from[column * stride0 + row * stride1];
}

KERNEL mandelbrot(GLOBAL int *image, int width, int height, float left, float top, float pixel, int limit) {
    int x = X, y = Y;
    if (x >= width || y >= height)
        return;
    float cr = left + x * pixel, ci = top + y * pixel, zr = cr, zi = ci;
    int steps = 0;
    while (steps < limit && zr * zr + zi * zi <= 4.0f) {
        float next = zr * zr - zi * zi + cr;
        zi = zr * zi + zi * zr + ci;
        zr = next;
        ++steps;
    }
    image[y * width + x] = steps;
}

KERNEL product(GLOBAL float *c, GLOBAL const float *a, GLOBAL const float *b, int rows, int columns, int depth) {
    SHARED float a_tile[16][16], b_tile[16][16];
    int x = LOCAL_X, y = LOCAL_Y, column = X, row = Y;
    float sum = 0;
    for (int start = 0; start < depth; start += 16) {
        a_tile[y][x] = row < rows && start + x < depth ? a[row * depth + start + x] : 0.0f;
        b_tile[y][x] = start + y < depth && column < columns ? b[(start + y) * columns + column] : 0.0f;
        BARRIER;
#pragma unroll
        for (int k = 0; k < 16; ++k)
            sum += a_tile[y][k] * b_tile[k][x];
        BARRIER;
    }
    if (row < rows && column < columns)
        c[row * columns + column] = sum;
}

KERNEL histogram(GLOBAL unsigned *bins, GLOBAL const unsigned char *bytes, int n) {
    SHARED unsigned own[256];
    own[LOCAL_X] = 0;
    BARRIER;
    for (int i = X; i < n; i += WIDTH)
        atomic_add(&own[bytes[i]], 1u);
    BARRIER;
    atomic_add(&bins[LOCAL_X], own[LOCAL_X]);
}

KERNEL n_body(GLOBAL float4 *accelerations, GLOBAL const float4 *bodies, int n) {
    int i = X;
    if (i >= n)
        return;
    float4 self = bodies[i];
    float ax = 0, ay = 0, az = 0;
    for (int j = 0; j < n; ++j) {
        float4 other = bodies[j];
        float dx = other.x - self.x, dy = other.y - self.y, dz = other.z - self.z;
        float nearness = rsqrt(dx * dx + dy * dy + dz * dz + 0.01f);
        float strength = other.w * nearness * nearness * nearness;
        ax += dx * strength;
        ay += dy * strength;
        az += dz * strength;
    }
    accelerations[i] = FLOAT4(ax, ay, az, 0.0f);
}
)";

} // namespace bench
