__kernel void square(__global float *values) {
    const size_t i = get_global_id(0);
    values[i] *= values[i];
}
