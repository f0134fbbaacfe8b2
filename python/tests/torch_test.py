"""Kernels on PyTorch's tensors as they really come, as operators, and under torch.compile."""

import subprocess
import sys
from pathlib import Path

import hotkern as hk
import numpy as np
import pytest

SIZE = 256
SLEEP = 60_000_000  # cycles: some tens of milliseconds

SOURCE = """
#include <cuda_fp8.h>

extern "C" __global__ void axpy(float *y, const float *x, float a, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        y[i] += a * x[i];
}

extern "C" __global__ void twice(float2 *z) { z[threadIdx.x].x *= 2, z[threadIdx.x].y = 2 * z[threadIdx.x].y + 1; }

extern "C" __global__ void widen(float *y, const __nv_fp8_e4m3 *x) { y[threadIdx.x] = float(x[threadIdx.x]); }

extern "C" __global__ void power(double *y, double *slope, const double *x, const double *bias, double p, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        y[i] = pow(x[i], p) + (bias ? bias[i] : 0), slope[i] = p * pow(x[i], p - 1);
}

extern "C" __global__ void mirror(float *x) {
    extern __shared__ float tile[];
    tile[threadIdx.x] = x[threadIdx.x];
    __syncthreads();
    x[threadIdx.x] = tile[blockDim.x - 1 - threadIdx.x];
}
"""


@hk.kernel
def decorated_axpy(y, x, a, n):
    i = hk.global_id()
    if i < n:
        y[i] += a * x[i]


@pytest.fixture(scope="module")
def context(cuda_context):
    return cuda_context


@pytest.fixture(scope="module")
def kernels(context):
    kernels = hk.Program(context, hk.Source.cuda(SOURCE)).kernels
    list(kernels)  # loading a kernel may wait for the whole device, which would hide a missing wait
    return kernels


@pytest.fixture(params=["plain", "decorated"])
def axpy(request, kernels):
    return kernels.axpy if request.param == "plain" else decorated_axpy


@pytest.fixture
def ones(torch):
    return lambda **options: torch.ones(SIZE, device="cuda", **options)


def launcher(way, kernel, *arguments):
    if way == "called":
        return lambda: kernel(*arguments, at_least=SIZE)
    if way == "prepared":
        return kernel.prepare(*arguments, at_least=SIZE)
    sequence = hk.Sequence()
    sequence.add(kernel, *arguments, at_least=SIZE)
    return sequence.replay


WAYS = pytest.mark.parametrize("way", ["called", "prepared", "recorded"])


@WAYS
def test_launch_follows_the_current_stream_and_runs_no_python(torch, axpy, ones, way):
    y, x = ones(), torch.nn.Parameter(ones())
    launch = launcher(way, axpy, y, x, 2.0, SIZE)
    launch()
    torch.cuda.synchronize()
    frames = []
    with torch.cuda.stream(torch.cuda.Stream()):
        launch()
        torch.cuda._sleep(SLEEP)
        x.data.fill_(3)
        sys.setprofile(lambda frame, event, _: event == "call" and frames.append(frame.f_code.co_filename))
        launch()
        sys.setprofile(None)
        assert (y * 2).tolist() == [22] * SIZE
    assert set(frames) <= {__file__}


@WAYS
def test_autograd_learns_what_was_written(torch, axpy, ones, way):
    weight, saved, read = ones(requires_grad=True), ones(), ones()
    launch = launcher(way, axpy, saved, read, 2.0, SIZE)
    spoiled, intact = (weight * saved).sum(), (weight * read).sum()
    launch()
    intact.backward()
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        spoiled.backward()


def test_write_through_a_lasting_view_counts_too(torch, kernels, ones):
    weight, saved = ones(requires_grad=True), ones()
    stream = torch.cuda.current_stream()
    view, loss = hk.as_array(stream, saved), (weight * saved).sum()
    kernels.axpy(stream, view[1:], view[1:], 2.0, 1, at_least=1)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_written_result_has_no_gradient_but_a_written_leaf_has(torch, kernels, ones):
    weight = torch.nn.Parameter(ones())
    kernels.axpy(weight.view(-1), ones(), 2.0, SIZE, at_least=SIZE)
    (weight * weight).sum().backward()
    assert weight.grad.tolist() == [6] * SIZE
    result = weight + 1  # autograd saves nothing for this
    kernels.axpy(result.chunk(2)[0], ones(), 2.0, 1, at_least=1)
    with pytest.raises(RuntimeError, match="a kernel of hotkern's may have written it"):
        result.sum().backward()


def test_inference_tensors_are_written(torch, kernels, ones):
    with torch.inference_mode():
        y = ones()
        kernels.axpy(y, y, 2.0, SIZE, at_least=SIZE)
    kernels.axpy(y, y, 1.0, SIZE, at_least=SIZE)
    assert y.tolist() == [6] * SIZE


def test_lazy_tensors_are_read_and_written_by_their_values(torch, kernels, axpy):
    z = torch.tensor([1 + 2j, 3 + 4j], device="cuda")
    y = torch.zeros(2, device="cuda")
    axpy(y, z.conj().imag, 1.0, 2, at_least=2)
    assert y.tolist() == [-2, -4]
    kernels.twice(z.conj(), global_size=2)
    assert z.tolist() == [2 + 3j, 6 + 7j]
    with pytest.raises(hk.ArgumentError, match="resolve_conj"):
        hk.as_array(torch.cuda.current_stream(), z.conj())


def test_float8_fits_its_own_format_alone(torch, kernels, queue):
    x, y = torch.tensor([0.5, -3, 448], device="cuda"), torch.zeros(3, device="cuda")
    kernels.widen(y, x.to(torch.float8_e4m3fn), global_size=3)
    assert y.tolist() == x.tolist()
    for other in (torch.float8_e5m2, torch.float8_e4m3fnuz):
        with pytest.raises(hk.ArgumentError, match=str(other).removeprefix("torch.")):
            kernels.widen(y, x.to(other), global_size=3)
    assert torch.from_dlpack(hk.as_array(queue, x.to(torch.float8_e5m2))).dtype == torch.float8_e5m2


def test_tensors_without_plain_memory_are_refused(torch, kernels, ones):
    freed = ones()
    tail = freed[8:]
    freed.untyped_storage().resize_(0)
    with torch._subclasses.FakeTensorMode():
        fake = ones()
    for x in (freed, tail, fake, ones().to_sparse(), ones().to("meta"), ones().cpu()):
        for arguments in ((ones(), x), (x, ones())):
            with pytest.raises(hk.ArgumentError):
                kernels.axpy(*arguments, 1.0, 1, at_least=1)


def test_prepared_launch_notices_that_a_tensor_has_moved(torch, kernels, ones):
    y = ones()
    step = kernels.axpy.prepare(y, ones(), 2.0, SIZE, at_least=SIZE)
    y.data = ones()
    with pytest.raises(hk.ArgumentError, match="other memory"):
        step()
    step.set(0, y)
    step()
    assert y.tolist() == [3] * SIZE


def test_own_array_is_ordered_when_the_queue_is_left_out(torch, kernels, queue, ones):
    y = hk.Array.zeros(queue, SIZE, np.float32)
    with torch.cuda.stream(torch.cuda.Stream()):
        x = ones()
        torch.cuda._sleep(SLEEP)
        kernels.axpy(y, x, 2.0, SIZE, at_least=SIZE)
    assert y.to_host(queue).tolist() == [2] * SIZE


@pytest.mark.parametrize("way", ["called", "prepared"])
def test_launch_with_no_queue_is_captured(torch, axpy, ones, way):
    y = ones()
    launch = launcher(way, axpy, y, ones(), 2.0, SIZE)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        launch()
    graph.replay()
    graph.replay()
    assert y.tolist() == [5] * SIZE


def test_tensors_are_read_without_the_exchange_table(torch, kernels, ones):
    class Old(torch.Tensor):
        __dlpack_c_exchange_api__ = None
        __torch_function__ = torch._C._disabled_torch_function_impl

    with torch.cuda.stream(torch.cuda.Stream()):
        y, x = ones().as_subclass(Old), ones().as_subclass(Old)
        torch.cuda._sleep(SLEEP)
        x.fill_(3)
        decorated_axpy(y[::2].as_subclass(Old), x, 2.0, SIZE // 2)
        assert y.tolist() == [7, 1] * (SIZE // 2)
    with pytest.raises(hk.ArgumentError, match="array of double"):
        kernels.axpy(y, x.double().as_subclass(Old), 2.0, SIZE, at_least=SIZE)


def test_reversed_view_is_not_lent_to_torch(torch, queue):
    array = hk.Array(queue, np.arange(4, dtype=np.float32))
    for take in (torch.from_dlpack, lambda view: torch.as_tensor(view, device="cuda")):
        with pytest.raises(BufferError, match="negative strides"):
            take(array[::-1])
        assert take(array[::-1][:1]).tolist() == [3]


@pytest.fixture
def operator(torch, axpy):
    return hk.torch_op("tests::axpy", axpy, sizes=lambda y, x, a, n: {"at_least": n})


def test_operator_changes_what_the_signature_says(torch, operator, ones):
    assert [each.name for each in operator._schema.arguments if each.alias_info] == ["y"]
    y = ones()
    torch.ops.tests.axpy(y, ones(), a=2.0, n=SIZE)
    assert y.tolist() == [3] * SIZE
    torch.library.opcheck(operator, (y, ones(), 2.0, SIZE))


@pytest.mark.parametrize("called", ["operator", "plain", "on the stream"])
def test_compiled_function_is_one_graph(torch, axpy, operator, ones, called):
    def function(x):
        y = x + 1
        if called == "operator":
            operator(y, x, 2.0, x.numel())
        elif called == "plain":
            axpy(y, x, 2.0, x.numel(), at_least=x.numel())
        else:
            axpy(torch.cuda.current_stream(), y, x, 2.0, x.numel(), at_least=(x.numel(),))
        return y * 2

    torch.compiler.reset()
    compiled = torch.compile(function, fullgraph=True, backend="aot_eager")
    for size in (SIZE, 7, 9):
        assert compiled(ones()[:size]).tolist() == [8] * size


def test_compiled_function_runs_as_a_cuda_graph(torch, kernels, ones):
    operator = hk.torch_op("tests::graphed", kernels.axpy, sizes=lambda n: {"at_least": n})

    @torch.compile(fullgraph=True, mode="reduce-overhead")
    def function(x):
        y = x + 1
        operator(y, x, 2.0, SIZE)
        decorated_axpy(y, x, 1.0, SIZE)
        return y * 2

    for value in range(4):
        assert function(ones() * value).tolist() == [8 * value + 2] * SIZE


def test_call_that_cannot_be_traced_still_runs(torch, queue, ones):
    @hk.kernel
    def scale(y, x):
        y[hk.global_id()] = np.float32(np.sqrt(4.0)) * x[hk.global_id()]

    own = hk.Array.zeros(queue, SIZE, np.float32)

    @torch.compile(backend="aot_eager")
    def function(x):
        scale(queue, own, x + 1)
        return x * 2

    assert function(ones()).tolist() == [2] * SIZE
    assert own.to_host(queue).tolist() == [4] * SIZE


def test_operator_with_outputs_and_a_backward_function(torch, kernels):
    options = {
        "outputs": {"y": lambda x: torch.empty_like(x), "slope": lambda y: torch.empty_like(y)},
        "derived": {"n": lambda x: x.numel()},
        "sizes": lambda n: {"at_least": n},
    }
    power = hk.torch_op(
        "tests::power",
        kernels.power,
        backward=lambda dy, _, slope, bias: (dy * slope, None if bias is None else dy),
        **options,
    )
    x, bias = (torch.rand(5, device="cuda", dtype=torch.float64).add(1).requires_grad_() for _ in range(2))
    torch.testing.assert_close(power(x, None, 3.0)[0], x**3)
    assert torch.autograd.gradcheck(lambda x, bias: power(x, bias, 3.0)[0], (x, bias))
    torch.library.opcheck(power, (x, bias, 3.0))
    with pytest.raises(RuntimeError, match="has no gradient"):
        hk.torch_op("tests::power", kernels.power, **options)(x, bias, 3.0)[0].sum().backward()


def test_operator_has_dynamic_shared_memory(torch, kernels):
    def sizes(x):
        return {"groups": 1, "local_size": len(x), "local_memory": hk.local(len(x), np.float32)}

    x = torch.arange(5.0, device="cuda")
    hk.torch_op("tests::mirror", kernels.mirror, sizes=sizes)(x)
    assert x.tolist() == [4, 3, 2, 1, 0]


def test_operator_of_a_decorated_kernel_is_held_to_its_schema(torch):
    @hk.kernel
    def copy(a, b):
        i = hk.global_id()
        if a.dtype == np.float32:
            a[i] = b[i]
        else:
            b[i] = a[i]

    a, b = (torch.full([4], value, device="cuda") for value in (1, 2))
    with pytest.raises(hk.ArgumentError, match="writes b"):
        hk.torch_op("tests::copy", copy)(a, b)
    hk.torch_op("tests::copy", copy, example=(a, b))(a, b)
    assert b.tolist() == [1] * 4


def test_operators_that_cannot_work_are_refused(torch, kernels):
    for name, options, words in (
        ("axpy", {}, "a namespace and a name"),
        ("tests::wrong", {"outputs": {"z": torch.empty_like}}, "no parameter 'z'"),
        ("tests::wrong", {"outputs": {"x": lambda y: y}}, "does not write it"),
        ("tests::wrong", {"backward": lambda gradient: gradient}, "may write y"),
        ("tests::wrong", {"sizes": lambda count: {}}, "takes count"),
    ):
        with pytest.raises(hk.ArgumentError, match=words):
            hk.torch_op(name, kernels.axpy, **options)


def test_launch_on_several_devices_counts_as_a_write(torch, axpy, context, ones):
    y, x = ones(), ones()
    axpy(hk.MultiQueue(context), hk.PerDevice([y]), x, 2.0, SIZE, at_least=SIZE)
    torch.cuda.synchronize()
    assert (y._version, x._version, y.tolist()) == (1, 0, [3] * SIZE)


def test_kernel_is_found_by_name_in_a_compiled_function(torch, context, ones):
    program = hk.Program(context, hk.Source.cuda(SOURCE))
    tile = hk.local(3, np.float32)

    @torch.compile(fullgraph=True, backend="aot_eager")
    def function(x):
        y = x * 2
        program.kernels.mirror(y, tile, groups=1, local_size=3)
        return y

    y = function(torch.arange(3.0, device="cuda", requires_grad=True))
    assert y.tolist() == [4, 2, 0]
    with pytest.raises(RuntimeError, match="a kernel of hotkern's may have written it"):
        y.sum().backward()


@pytest.mark.parametrize("allocator", ["expandable_segments:True", "backend:cudaMallocAsync"])
def test_tensor_that_is_made_during_a_capture_is_taken(torch, run_python, allocator):
    script = """
    import torch
    from hotkern import _tensors
    _tensors._SYMBOLS += ("lacking",)  # so that PyTorch is asked through Python, as a later version may need
    saxpy = hk.Program(hk.Context("cuda"), source).kernel("saxpy")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y, x = torch.ones(2, 1 << 20, device="cuda").clone().unbind()
        saxpy(y, torch._neg_view(x), 3.0, len(y), at_least=len(y))
        stream = torch.cuda.current_stream()
        saxpy(stream, hk.as_array(stream, y)[1:], x, 1.0, len(y) - 1, at_least=len(y))
    graph.replay()
    print(y[:2].tolist(), y._version)
    """
    assert run_python(script, PYTORCH_CUDA_ALLOC_CONF=allocator) == "[-2.0, -1.0] 2"


def test_example_checks_its_operator_and_trains(torch):
    example = Path(__file__).parents[2] / "examples" / "pytorch" / "swiglu.py"
    if not example.exists():
        pytest.skip("needs the checkout")
    done = subprocess.run([sys.executable, example], capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
