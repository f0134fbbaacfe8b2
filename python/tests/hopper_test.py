"""Tensor maps of hotkern's and other libraries' arrays, dependent launches, occupancy, and the DeepGEMM example."""

import gc
import importlib.util
import runpy
import weakref
from pathlib import Path

import hotkern as hk
import numpy as np
import pytest

MOVE_TILE = r"""
struct alignas(64) Map { char bytes[128]; };

// Moves a tile of 128 bytes from (x, y) of one array to the start of another.
__global__ void move_tile(const __grid_constant__ Map to, const __grid_constant__ Map from, int x, int y) {
    __shared__ alignas(128) char tile[128];
    __shared__ unsigned long long arrived;
    const unsigned at = __cvta_generic_to_shared(tile), flag = __cvta_generic_to_shared(&arrived);
    asm volatile(
        "griddepcontrol.wait; mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;"
        "mbarrier.arrive.expect_tx.shared.b64 _, [%0], 128;"
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%1], [%2, {%3, %4}], [%0];"
        "{ .reg .pred done; WAIT: mbarrier.try_wait.parity.shared.b64 done, [%0], 0; @!done bra WAIT; }"
        "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%5, {%6, %6}], [%1];"
        "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"
        :: "r"(flag), "r"(at), "l"(&from), "r"(x), "r"(y), "l"(&to), "r"(0) : "memory");
}
"""
TILE = (4, 8)
NUMBERED = np.arange(2000, dtype=np.float32).reshape(20, 100)
ONE = {"global_size": 1}


@pytest.fixture(scope="module")
def move_tile(cuda_context):
    if not cuda_context.device.has_tensor_maps:
        pytest.skip("needs a GPU from sm_90 on")
    return hk.Program(cuda_context, hk.Source.cuda(MOVE_TILE)).kernels.move_tile


def test_a_tensor_map_is_made_or_refused_with_the_reason(queue):
    array = hk.Array(queue, NUMBERED)
    with pytest.raises(hk.ArgumentError, match="needs an array on a GPU, not a .*ndarray"):
        hk.TensorMap(NUMBERED, TILE)
    if not queue.device.has_tensor_maps:
        with pytest.raises(hk.ArgumentError, match="has no tensor maps"):
            hk.TensorMap(array, TILE)
        return
    made = hk.TensorMap(array, TILE, swizzle=32)
    assert (made.array is array, made.box, len(bytes(made))) == (True, TILE, 128)
    with pytest.raises(hk.ArgumentError, match="more than the swizzle of 32"):
        hk.TensorMap(array, (4, 16), swizzle=32)

    @hk.kernel
    def clear(x):
        x[0, hk.global_id()] = 0

    with pytest.raises(hk.ArgumentError, match="argument 0 is a tensor map"):
        clear(queue, made)


def test_tensor_maps_of_own_arrays(move_tile, cuda_context):
    queue = hk.Queue(cuda_context)
    out = hk.Array(queue, np.zeros(TILE, np.float32))
    to, source = hk.TensorMap(out, TILE), hk.TensorMap(hk.Array(queue, NUMBERED)[1::2, 4:], TILE)
    move_tile(queue, to, source, 8, 2, dependent=True, **ONE)
    assert np.array_equal(out.to_host(queue), NUMBERED[5:13:2, 12:20])
    move_tile(queue, to, bytes(source), 0, 0, **ONE)
    assert np.array_equal(out.to_host(queue), NUMBERED[1:9:2, 4:12])
    with pytest.raises(hk.ArgumentError, match="a queue is needed"):
        move_tile(to, source, 0, 0, **ONE)


@pytest.mark.parametrize("name", ["float32", "bfloat16", "float8_e4m3fn", "int64"])
def test_tensor_maps_of_tensors(move_tile, torch, name):
    source = (torch.arange(16 * 64, device="cuda") % 13).view(16, 64).to(getattr(torch, name))
    box = (4, 32 // source.element_size())
    out = source.new_empty(box)
    move_tile(hk.TensorMap(out, box), hk.TensorMap(source[2:], box), 16, 1, **ONE)
    assert torch.equal(out.float(), source.float()[3:7, 16 : 16 + box[1]])


@pytest.mark.parametrize("way", ["call", "prepared", "set", "sequence"])
def test_a_tensor_map_is_ordered_like_its_tensor(move_tile, cuda_context, torch, way):
    queue = hk.Queue(cuda_context)
    source, out = torch.zeros(TILE, device="cuda"), torch.zeros(TILE, device="cuda")
    arguments = (hk.TensorMap(out, TILE), hk.TensorMap(source, TILE, read_only=True), 0, 0)
    prepared = move_tile.prepare(queue, *arguments, **ONE)
    sequence = hk.Sequence(queue)
    sequence.add(move_tile, *arguments, **ONE)
    if way == "set":
        source = source.clone()
        prepared.set(1, hk.TensorMap(source, TILE, read_only=True))
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(50_000_000)
        source.fill_(3)
        versions = out._version, source._version
        {"call": lambda: move_tile(queue, *arguments, **ONE), "sequence": sequence.replay}.get(way, prepared)()
        assert out.cpu().eq(3).all()
    assert (out._version > versions[0], source._version) == (True, versions[1])


def test_a_tensor_map_keeps_its_tensor_and_notices_new_memory(move_tile, torch):
    source, out = torch.ones(TILE, device="cuda"), torch.zeros(TILE, device="cuda")
    to, mapped, alive = hk.TensorMap(out, TILE), hk.TensorMap(source, TILE), weakref.ref(source)
    del source
    torch.zeros(TILE, device="cuda")
    move_tile(to, mapped, 0, 0, **ONE)
    assert out.eq(1).all()
    out.data = out.clone()
    with pytest.raises(hk.ArgumentError, match="argument 0: the array has been given other memory"):
        move_tile(to, mapped, 0, 0, **ONE)
    mapped.array.own_map = mapped
    del mapped
    gc.collect()
    assert alive() is None
    with pytest.raises(hk.ArgumentError, match="Move it to a GPU"):
        hk.TensorMap(torch.zeros(TILE), TILE)


def test_tensor_maps_and_dependent_launches_in_a_captured_graph(move_tile, torch):
    source, middle, out = (torch.zeros(TILE, device="cuda") for _ in range(3))
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for to, start in [(middle, source), (out, middle)]:
            move_tile(hk.TensorMap(to, TILE), hk.TensorMap(start, TILE), 0, 0, dependent=True, **ONE)
    source.fill_(5)
    graph.replay()
    assert out.eq(5).all()


@pytest.mark.parametrize("library", ["cupy", "jax.numpy"])
def test_tensor_maps_of_other_libraries(move_tile, cuda_context, library):
    source = pytest.importorskip(library).asarray(NUMBERED)
    queue = hk.Queue(cuda_context)
    out = hk.Array(queue, np.zeros(TILE, np.float32))
    for where in [(queue,), ()]:
        move_tile(*where, hk.TensorMap(out, TILE), hk.TensorMap(source, TILE), 4, len(where), **ONE)
        assert np.array_equal(out.to_host(queue), NUMBERED[len(where) :][:4, 4:12])


def test_a_dependent_launch_of_a_python_kernel_still_waits(queue, kernels):
    @hk.kernel
    def double(x):
        x[hk.global_id()] *= 2

    x = hk.Array(queue, np.ones(1, np.float32))
    double(queue, x, dependent=True)
    kernels.slow_increment(queue, x, 1_000_000, global_size=1)
    double(queue, x, dependent=True)
    assert x.to_host(queue)[0] == 6


def test_occupancy_and_attributes(context, kernels):
    saxpy = kernels.saxpy
    assert saxpy.attributes().max_dynamic_local_memory == context.device.local_memory - saxpy.limits().local_memory
    saxpy.set_preferences(carveout=25)
    assert saxpy.attributes().carveout == (25 if context.device.api == "cuda" else None)
    saxpy.set_preferences()
    assert (saxpy.attributes().carveout, saxpy.attributes().required_cluster) == (None, (0, 0, 0))
    if context.device.api != "cuda":
        with pytest.raises(hk.ArgumentError, match="does not tell occupancy"):
            saxpy.occupancy()
        return
    assert saxpy.occupancy().fraction == 1
    crowded = saxpy.occupancy((16, 4), local_memory=context.device.local_memory)
    assert (crowded.local_size, crowded.groups_per_unit, crowded.groups) == (64, 1, context.device.compute_units)


def test_variables_by_name(context, queue, source):
    if context.device.api != "cuda":
        with pytest.raises(hk.ArgumentError, match="no access to a program's variables"):
            hk.Program(context, source).variable("table")
        return
    text = """
    struct Range { float low, high; };
    __constant__ Range range;
    __constant__ float table[2][2];
    __device__ int clipped;
    __global__ void count() { for (float x : table[1]) clipped += x < range.low || x > range.high; }
    """
    program = hk.Program(context, hk.Source.cuda(text))
    table, clipped = program.variable("table"), program.variable("clipped", np.int32)
    assert (table.dtype, table.shape, clipped.shape) == (np.float32, (2, 2), ())
    table.write(queue, [[9, 9], [0.5, 9]])
    clipped.write(queue, 10)
    program.variable("range", hk.struct("Range", [("low", "f4"), ("high", "f4")])).fill(queue, (0, 1))
    program.kernels.count(queue, **ONE)
    assert clipped.to_host(queue) == 11
    with pytest.raises(hk.ArgumentError, match="'table' .* is of float, not of int"):
        program.variable("table", np.int32)


def test_a_float8_that_the_library_describes_has_its_dtype(run_python):
    script = """
    from hotkern._types import Type, dtype_of, type_of
    made = Type.struct("float8_e5m2", 1, 1, [("float8_e5m2", Type.of("uint8"), 0, [])])
    dtype = dtype_of(made)
    print(dtype.names, type_of(dtype) is made)
    """
    assert run_python(script) == "('float8_e5m2',) True"


def test_the_deepgemm_example_matches_pytorch(cuda_context, torch):
    if cuda_context.device.target != "sm_90":
        pytest.skip("needs a GPU of sm_90")
    if importlib.util.find_spec("deep_gemm") is None:
        pytest.skip("sgl-deep-gemm is not installed")
    example = Path(__file__).parents[2] / "examples" / "deepgemm" / "fp8_gemm.py"
    if not example.exists():
        pytest.skip("needs the checkout")
    assert runpy.run_path(str(example))["main"]() == 0
