"""What hotkern has for the names of Numba, Warp and Taichi, for messages."""

from __future__ import annotations

LIBRARIES = {"numba": "Numba", "numba_cuda": "Numba", "warp": "Warp", "taichi": "Taichi"}

_OURS = {
    "jit njit": "@hk.kernel, and no decorator on a helper",
    "func": "a plain Python function as a helper",
    "grid tid": "hk.global_id(0), hk.global_id(1) and so on",
    "gridsize": "hk.global_size(dimension)",
    "threadIdx": "hk.local_id(dimension)",
    "blockIdx": "hk.group_id(dimension)",
    "blockDim": "hk.local_size(dimension)",
    "gridDim": "hk.group_count(dimension)",
    "syncthreads": "hk.barrier()",
    "syncthreads_and syncthreads_or": "hk.group_all(condition) or hk.group_any(condition)",
    "syncthreads_count": "hk.group_reduce(int(condition))",
    "syncwarp": "hk.sub_group_barrier()",
    "threadfence threadfence_block": "hk.fence() or hk.group_fence()",
    "laneid": "hk.sub_group_local_id()",
    "warpsize": "hk.sub_group_size()",
    "shfl_sync shfl_up_sync shfl_down_sync shfl_xor_sync": "hk.shuffle(value, lane), or shuffle_up, _down or _xor",
    "ballot_sync all_sync any_sync": "hk.ballot(condition), hk.sub_group_all or hk.sub_group_any",
    "shared": "hk.shared(dtype, *shape)",
    "local": "hk.per_thread(dtype, *shape)",
    "const": "a tuple or a NumPy array as a global",
    "atomic atomic_add atomic_sub atomic_min atomic_max": "hk.atomic_add(a[i], v), and likewise the other atomics",
    "popc": "hk.popcount(bits)",
    "prange ndrange": "one work-item for each index, with i = hk.global_id()",
    "static literal_unroll": "a plain loop over a tuple, which is unrolled",
    "to_device device_array": "hk.Array(queue, host) or hk.Array.zeros(queue, shape, dtype)",
    "synchronize": "queue.finish()",
    "random randf randn rand_init xoroshiro128p_uniform_float32": "hk.random_uniform(seed, index) or hk.random_normal",
    "vec2 vec3 vec4 Vector": "hk.vec2, hk.vec3, hk.vec4 or hk.vec",
    "mat22 mat33 mat44 Matrix": "hk.mat2, hk.mat3, hk.mat4 or hk.mat",
    "clamp": "np.clip(x, low, high)",
    "lerp": "hk.mix(a, b, t)",
    "length_sq": "hk.dot(v, v)",
    "float32 float64 int32 int64 uint32 uint64 uint8 f32 f64 i32 i64": "NumPy's types, such as np.float32",
}
_BY_NAME = {name: ours for names, ours in _OURS.items() for name in names.split()}

#: The names under which those libraries are imported
MODULES = {"cuda": "Numba", "numba": "Numba", "wp": "Warp", "ti": "Taichi"}


def remedy_for(name: str) -> str:
    """A sentence with hotkern's spelling, or nothing if the name is not known."""
    return f". In hotkern, use {_BY_NAME[name]}" if name in _BY_NAME else ""
