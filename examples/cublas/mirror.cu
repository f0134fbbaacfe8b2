// Reverses each tile through shared memory, and maps its elements. hotkern declares Affine from the host's struct.
template <class T, int Tile>
__global__ void mirror(T *values, Affine map) {
    extern __shared__ __align__(16) unsigned char memory[];
    T *const tile = reinterpret_cast<T *>(memory);
    values += blockIdx.x * Tile;
    for (int i = threadIdx.x; i < Tile; i += blockDim.x)
        tile[i] = values[i];
    __syncthreads();
    for (int i = threadIdx.x; i < Tile; i += blockDim.x)
        values[i] = map.scale * tile[Tile - 1 - i] + map.shift;
}
