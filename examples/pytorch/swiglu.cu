// The gate of a transformer's feed-forward block, y = silu(gate) * up, and its gradients. Each is one pass over memory.

template <class T>
__device__ T sigmoid(T x) {
    return 1 / (1 + exp(-x));
}

template <class T>
__global__ void forward(T *y, const T *gate, const T *up, long long n) {
    const long long i = blockIdx.x * static_cast<long long>(blockDim.x) + threadIdx.x;
    if (i < n)
        y[i] = gate[i] * sigmoid(gate[i]) * up[i];
}

template <class T>
__global__ void backward(T *d_gate, T *d_up, const T *d_y, const T *gate, const T *up, long long n) {
    const long long i = blockIdx.x * static_cast<long long>(blockDim.x) + threadIdx.x;
    if (i < n) {
        const T s = sigmoid(gate[i]);
        d_gate[i] = d_y[i] * up[i] * s * (1 + gate[i] * (1 - s));
        d_up[i] = d_y[i] * gate[i] * s;
    }
}
