"""Libraries that were written for nvcc build from their installed headers, with no option but the C++ standard."""

import importlib.util
import textwrap
from pathlib import Path

import hotkern as hk
import pytest

pytestmark = pytest.mark.filterwarnings("ignore::hotkern.CompilerWarning")

GLM = """
#include <glm/glm.hpp>
#include <glm/gtc/matrix_transform.hpp>
#include <glm/gtc/quaternion.hpp>
static_assert(sizeof(glm::vec3) == 12 && sizeof(glm::mat4) == 64);
__global__ void turn(glm::vec3 *points, float angle) {
    const glm::mat4 turning = glm::rotate(glm::mat4(1), angle, glm::normalize(points[0]));
    points[1] = glm::quat_cast(glm::inverse(turning)) * glm::mix(points[1], points[2], 0.5f);
}
"""

THRUST = """
#include <thrust/complex.h>
#include <thrust/binary_search.h>
#include <thrust/execution_policy.h>
#include <thrust/sort.h>
#include <cub/cub.cuh>
__global__ void spectrum(thrust::complex<float> *z, float *sizes) {
    sizes[0] = cub::BlockReduce<float, 64>().Sum(thrust::abs(thrust::exp(z[0]) * thrust::pow(z[1], 2.0f)));
    thrust::sort(thrust::seq, sizes, sizes + 8);
    sizes[8] = *thrust::lower_bound(thrust::device, sizes, sizes + 8, 1.0f);
}
"""

CUTE = """
#include <cute/tensor.hpp>
__global__ void tile(float *y, int rows) {
    using namespace cute;
    Tensor whole = make_tensor(make_gmem_ptr(y), make_shape(rows, Int<64>{}));
    Tensor own = local_tile(whole, Shape<_8, _8>{}, make_coord(blockIdx.x, blockIdx.y));
    static_assert(size(Shape<_8, _8>{}) == 64);
    fill(own, 1.0f);
}
"""

FP8_PRODUCT = (
    "deep_gemm::sm90_fp8_gemm_1d2d_impl<cute::UMMA::Major::K, 0, 4096, 512, 1, 64, 32, 128, 128, 128, 64, 5, 128, 128, "
    "1, false, 132, deep_gemm::GemmType::Normal, cutlass::bfloat16_t>"
)


@pytest.fixture
def deep_gemm():
    """The folder of its headers, which holds CUTLASS too. Importing the package would need PyTorch."""
    package = importlib.util.find_spec("deep_gemm")
    if package is None:
        pytest.skip("sgl-deep-gemm is not installed")
    return Path(package.origin).parent / "include"


@pytest.fixture
def build(run_python):
    """Compiles a text here, requires a hit in another process, and gives its kernels' parameters by their names."""
    if problem := hk.status_of("cuda").compiler_problem:
        pytest.skip(problem)

    def build(text, **options):
        options["target"] = "sm_90a"
        artifact = hk.compile(hk.Source.cuda(text), **options)
        assert artifact.report.cache != "bypass", artifact.report.reason
        again = f"""
            import warnings
            warnings.simplefilter("ignore", hk.CompilerWarning)
            report = hk.compile(hk.Source.cuda({text!r}), **{options!r}).report
            print(report.cache, report.key)
        """
        assert run_python(again, HOTKERN_LOG="off") == f"hit {artifact.report.key}"
        return {kernel.name: [parameter.name for parameter in kernel.parameters] for kernel in artifact.signatures}

    return build


def test_glm(build):
    if not Path("/usr/include/glm").is_dir():
        pytest.skip("libglm-dev is not installed")
    assert build(GLM) == {"turn": ["points", "angle"]}


def test_thrust_and_all_of_cub(build):
    assert build(THRUST) == {"spectrum": ["z", "sizes"]}


def test_cute(build, deep_gemm):
    assert build(CUTE, include_folders=[str(deep_gemm)])["tile"] == ["y", "rows"]


def test_deepgemm(build, deep_gemm):
    headers = sorted(header.relative_to(deep_gemm) for header in deep_gemm.glob("deep_gemm/impls/sm90_*.cuh"))
    assert len(headers) >= 9
    text = "".join(f"#include <{header}>\n" for header in headers)
    kernels = build(text, include_folders=[str(deep_gemm)], options=["-std=c++20"], instances=[FP8_PRODUCT])
    assert kernels[FP8_PRODUCT][:2] == ["sfb", "grouped_layout"]


def test_a_precompiled_header_that_a_variable_asks_for_is_never_stale(build, run_python, tmp_path):
    script = """
        import warnings
        warnings.simplefilter("ignore", hk.CompilerWarning)
        text = '#include "width.h"\\ntemplate <int> __global__ void k() {} template __global__ void k<width>();'
        for width in (1, 2):
            headers = {"width.h": f"constexpr int width = {width};"}
            print(hk.compile(hk.Source.cuda(text), target="sm_90", headers=headers).signatures[0].name)
    """
    output = run_python(
        f"import os\nos.chdir({str(tmp_path)!r})\n" + textwrap.dedent(script),
        NVRTC_APPEND_FLAGS="--pch",
        HOTKERN_LOG="off",
    )
    assert output.split() == ["k<1>", "k<2>"]


def test_the_c_librarys_folder_among_the_users(build):
    text = """
        #include <limits.h>
        #include <math.h>
        #include <stdint.h>
        #include <stdio.h>
        __global__ void clip(int64_t *y) { *y = fmin(M_PI * *y, INT_MAX); }
    """
    assert build(textwrap.dedent(text), include_folders=["/usr/include"]) == {"clip": ["y"]}


def test_a_library_that_can_do_without_its_host_code(build):
    """NVTX, which NVIDIA's wheels may not have brought, has this switch."""
    header = "void range_pop();\n#ifndef NVTX_NO_IMPL\n#error for the host alone\n#endif\n"
    assert build('#include "nvtx.h"\n__global__ void k() {}', headers={"nvtx.h": header}) == {"k": []}
