"""Times DeepGEMM's FP8 product as NVRTC builds it, beside the same instance from nvcc. Prints seconds, as JSON."""

import importlib.util
import json
import runpy
from collections import defaultdict
from pathlib import Path
from typing import Any

import hotkern as hk

SHAPES = [(4096, 7168, 2048), (128, 4096, 7168)]
LAUNCHES = 20


def measure(torch: Any) -> dict[str, list[float]]:
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "deepgemm" / "fp8_gemm.py"))
    context = hk.Context("cuda:0")
    samples = defaultdict(list)
    for m, n, k in SHAPES if context.device.target == "sm_90" else ():
        inputs = example["random_inputs"](m, n, k)
        out = torch.empty(m, n, dtype=torch.bfloat16, device="cuda")
        graphs, results = {}, []
        for compiler in ("nvrtc", "nvcc"):
            launch = example["prepare"](context, out.zero_(), *inputs, compiler=compiler)
            graphs[compiler] = torch.cuda.CUDAGraph()  # so that the host's time does not count
            with torch.cuda.graph(graphs[compiler]):
                for _ in range(LAUNCHES):
                    launch()
            graphs[compiler].replay()
            results.append((launch, out.clone()))
        assert torch.equal(results[0][1], results[1][1])

        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        for turn in range(40):
            for compiler in sorted(graphs, reverse=turn % 2 == 1):
                start.record()
                graphs[compiler].replay()
                end.record()
                end.synchronize()
                samples[f"{compiler} {m} x {n} x {k}"].append(start.elapsed_time(end) / 1e3 / LAUNCHES)
    return samples


if __name__ == "__main__":
    is_installed = all(importlib.util.find_spec(name) for name in ("torch", "deep_gemm"))
    print(json.dumps(measure(importlib.import_module("torch")) if is_installed else {}))
