#define DEVICE_FUNCTION __device__
#include "detail/horner.h"

__global__ void polynomial(int *values) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    values[i] = horner(i);
}
