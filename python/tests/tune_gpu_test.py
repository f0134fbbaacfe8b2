"""What only CUDA has: instances, device variables, addresses in arguments, tensors and stream captures."""

import hotkern as hk
import numpy as np
import pytest

pytestmark = pytest.mark.usefixtures("own_cache")

SOURCE = hk.Source.cuda("""
__device__ int calls;
struct Target { float *y; };
struct alignas(64) Map { char bytes[128]; };

template <class T, int ITEMS>
__global__ void add(T *y, int n) {
    for (int i = (blockIdx.x * blockDim.x + threadIdx.x) * ITEMS, end = i + ITEMS; i < end && i < n; ++i)
        y[i] += 1;
}
extern "C" __global__ void count(int *out) {
    if (blockIdx.x + threadIdx.x == 0)
        *out = ++calls;
}
extern "C" __global__ void through(Target target) { target.y[blockIdx.x * blockDim.x + threadIdx.x] += 1; }
extern "C" __global__ void table(float *const *rows) { rows[0][blockIdx.x * blockDim.x + threadIdx.x] += 1; }
extern "C" __global__ void mapped(const __grid_constant__ Map map) {
#if __CUDA_ARCH__ >= 900
    __shared__ alignas(128) float tile[64];
    if (blockIdx.x + threadIdx.x != 0)
        return;
    for (float &each : tile)
        each = 1;
    asm volatile("fence.proxy.async;");
    asm volatile("cp.reduce.async.bulk.tensor.1d.global.shared::cta.add.tile.bulk_group [%0, {0}], [%1];"
                 :: "l"(&map), "r"((unsigned)__cvta_generic_to_shared(tile)) : "memory");
    asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
#endif
}
""")


@pytest.fixture(scope="module")
def context(cuda_context):
    return cuda_context


def adding(context, **options):
    sizes = lambda point, y, n: {"at_least": -(-n // point["ITEMS"])}  # noqa: E731
    return hk.tune(context, SOURCE, "add<float, ITEMS>", hk.Space({"ITEMS": [1, 2, 4]}), sizes=sizes, **options)


def test_device_variables_see_only_the_users_calls(context, queue):
    count = hk.tune(context, SOURCE, "count")
    out = hk.Array(queue, np.int32([0]))
    for size in (256, 256, 4096):
        count(queue, out, global_size=size)
    assert out.to_host(queue)[0] == 3
    assert {trial.outcome for result in count.results for trial in result.trials} == {"measured"}


@pytest.mark.parametrize("name", ["through", "table"])
def test_writes_through_addresses_must_be_listed(context, queue, name):
    y = hk.Array(queue, np.zeros(128, np.float32))
    address = np.uint64([y.native()])
    argument = address.view([("y", np.uint64)])[0] if name == "through" else hk.Array(queue, address).buffer
    with pytest.raises(hk.ArgumentError, match="device address.*`writes`"):
        hk.tune(context, SOURCE, name)(queue, argument, global_size=128)
    kernel = hk.tune(context, SOURCE, name, writes=[y])
    kernel(queue, argument, global_size=128)
    assert y.to_host(queue).tolist() == [1] * 128 and len(kernel.results[0].trials) == 4


def test_a_tensor_map_is_redirected(context, queue):
    if not context.device.has_tensor_maps:
        pytest.skip("needs a GPU with tensor maps")
    y = hk.Array(queue, np.zeros(64, np.float32))
    hk.tune(context, SOURCE, "mapped")(queue, hk.TensorMap(y, (64,)), global_size=64)
    assert y.to_host(queue).tolist() == [1] * 64


def test_a_tensor_is_tuned_on_its_own_stream(context, torch):
    add = adding(context)
    with torch.cuda.stream(torch.cuda.Stream()):
        whole = torch.zeros(1000, device="cuda")
        torch.cuda._sleep(60_000_000)
        whole.fill_(3)
        version = whole._version
        add(whole[1:901], 900)
        assert whole.cpu().tolist() == [3] + [4] * 900 + [3] * 99 and whole._version > version
    assert [trial.outcome for trial in add.results[0].trials] == ["measured"] * 3


def test_a_decorated_kernel_is_tuned_on_strided_tensors(torch):
    @hk.kernel
    def add(y, x):
        y[hk.global_id()] += x[hk.global_id()]

    both = torch.ones(256, 2, device="cuda")
    tuned = hk.tune(add)
    tuned(both[:, 0], both[:, 1])
    assert both.cpu().tolist() == [[2, 1]] * 256
    assert {trial.outcome for trial in tuned.results[0].trials} == {"measured"}


def test_a_tuned_kernel_is_an_operator_and_is_compiled_into_a_graph(context, torch):
    add = adding(context)
    y = torch.zeros(100, device="cuda")
    hk.torch_op("tuned::add", add)(y, 100)

    @torch.compile(fullgraph=True, backend="aot_eager")
    def doubled(x):
        add(x, 100)
        return x * 2

    assert doubled(y).cpu().tolist() == [4] * 100


def test_nothing_is_tuned_inside_a_capture(context, torch):
    add = adding(context, key=lambda *_: "captured")
    y = torch.zeros(100, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with pytest.warns(hk.HotkernWarning, match="stream capture"), torch.cuda.graph(graph):
        add(y, 100)
    graph.replay()
    assert add.results == [] and y.cpu().tolist() == [1] * 100
    add(y, 100)
    graph.replay()
    assert len(add.results) == 1 and y.cpu().tolist() == [3] * 100
