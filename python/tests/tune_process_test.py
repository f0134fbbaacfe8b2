"""What a tuning leaves for other processes: after its end, Ctrl-C, a kill and a fault."""

import signal
from pathlib import Path

import hotkern as hk
import numpy as np
import pytest

# Local size 2 does what `deed` says, so that one program serves all candidates.
HEAD = """
import os, sys, warnings
warnings.simplefilter("ignore", hk.HotkernWarning)
text = '''
KERNEL void add(GLOBAL_MEM float *y, int64_t far) {
    y[get_global_id(0) + (get_local_size(0) == 2 ? far : 0)] += 1;
}'''
queue = hk.Queue(hk.Context())
y = hk.Array(queue, np.zeros(8, np.float32))

def tuned(key, **options):
    space = hk.Space({"local_size": [1, 2, 4, 8]})
    options |= {"key": lambda *_: key, "sizes": {"global_size": 8}}
    return hk.tune(queue.context, hk.Source.portable(text), "add", space, **options)

def call(key, far=0, **options):
    kernel = tuned(key, **options)
    kernel(queue, y, far)
    result = kernel.results[0]
    print(result.cache, result.new_trials, y.to_host(queue)[7], *sorted(t.outcome for t in result.trials)[:1])
"""


@pytest.fixture
def on_device(context, own_cache):
    return {"HOTKERN_DEVICE": context.device.id, "HOTKERN_CACHE_DIR": own_cache}


def test_a_result_serves_other_processes_and_travels_in_a_bundle(run_python, on_device, tmp_path):
    bundle = str(tmp_path / "tuned.hkb")
    assert run_python(HEAD + "call('shipped')", **on_device) == "miss 4 1.0 measured"
    script = HEAD + f"call('shipped')\nhk.Bundle.of_this_run().save({bundle!r})"
    assert run_python(script, **on_device) == "hit 0 1.0 measured"
    assert sorted(bool(entry.tuned) for entry in hk.Bundle.file(bundle).entries()) == [False, True]
    elsewhere = {"HOTKERN_CACHE_DIR": str(tmp_path / "empty"), "HOTKERN_BUNDLES": bundle, "HOTKERN_CACHE": "require"}
    assert run_python(HEAD + "call('shipped')", **on_device | elsewhere) == "hit 0 1.0 measured"


def test_ctrl_c_and_a_kill_keep_the_trials(start_python, run_python, on_device):
    script = """
def stop(count, number):
    return lambda progress: progress.trials == count and not progress.is_over and os.kill(os.getpid(), number)

try:
    call('stopped', progress=stop(1, 2))
except KeyboardInterrupt:
    print(y.to_host(queue)[7])
call('stopped', progress=stop(3, 9))
"""
    process = start_python(HEAD + script, **on_device)
    assert (process.communicate(timeout=200)[0], process.returncode) == ("0.0\n", -signal.SIGKILL)
    assert run_python(HEAD + "call('stopped')", **on_device) == "miss 1 1.0 measured"


def test_a_candidate_that_faults_is_skipped_in_the_next_run(start_python, run_python, on_device):
    script = HEAD + "import resource\nresource.setrlimit(resource.RLIMIT_CORE, (0, 0))\ncall('faulting', far=2**58)"
    process = start_python(script, **on_device)
    errors = process.communicate(timeout=200)[1]
    assert process.returncode < 0 or "local_size=2 faulted the device" in errors
    cache, _, value, outcome = run_python(script, **on_device).split()
    assert (cache, value, outcome) == ("miss", "1.0", "faulted")


def test_a_header_that_changes_makes_the_result_stale(context, queue, own_cache, tmp_path):
    (tmp_path / "main.hk").write_text('#include "step.h"\nKERNEL void add(GLOBAL_MEM int *y) { *y += STEP; }')
    y = hk.Array(queue, [0], "int32")
    results = []
    for step in (1, 1, 10):
        (tmp_path / "step.h").write_text(f"#define STEP {step}\n")
        add = hk.tune(context, hk.Source.file(tmp_path / "main.hk"), "add")
        add(queue, y, global_size=1)
        results.append(add.results[0].cache)
    assert (results, y.to_host(queue)[0]) == (["miss", "hit", "miss"], 12)


@pytest.mark.filterwarnings("ignore:.*dropped 1 of")
def test_sizes_that_change_make_the_result_stale(context, queue, source, own_cache):
    def mistaken(point, *_):
        return {"global_size": 8 // point["local_size"]}

    x = hk.Array(queue, np.ones(8, np.float32))
    seen = []
    for sizes in (mistaken, mistaken, {"global_size": 8}, lambda *_: {"global_size": 8}):
        saxpy = hk.tune(context, source, "saxpy", hk.Space({"local_size": [1, 2]}), sizes=sizes)
        result = saxpy.tune(queue, x, x, 1.0, 8)
        seen.append(f"{result.cache} {result.trials[1].outcome}")
    assert seen == ["miss differs", "hit differs", "miss measured", "hit measured"]


def test_mended_sizes_give_a_point_that_faulted_another_trial(start_python, run_python, on_device):
    script = """
import resource
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
sizes = lambda point, *_: {"global_size": 8, "local_size": point["local_size"] ** POWER}
kernel = hk.tune(queue.context, hk.Source.portable(text), "add", hk.Space({"local_size": [1, 2]}), sizes=sizes)
print(*(trial.outcome for trial in kernel.tune(queue, y, 2**58).trials))
"""
    process = start_python(HEAD + "POWER = 1" + script, **on_device)
    assert process.communicate(timeout=200)[0] == "" and process.returncode != 0
    assert run_python(HEAD + "POWER = 2" + script, **on_device) == "measured measured"


@pytest.mark.filterwarnings("ignore:.*dropped 1 of")
def test_a_point_of_a_stopped_run_is_checked_again_before_it_wins(context, queue, own_cache, tmp_path):
    (tmp_path / "main.hk").write_text("""
        #if QUICK
        #include "quick.h"
        #else
        #define STEP 1
        #endif
        KERNEL void add(GLOBAL_MEM int *y) {
            for (volatile int turn = 0; !QUICK && turn < 20000000; ++turn) {}
            *y += STEP;
        }""")

    def stop(progress):
        if progress.trials == 2 and not progress.is_over:
            raise KeyboardInterrupt

    def call(step, **options):
        (tmp_path / "quick.h").write_text(f"#define STEP {step}\n")
        add = hk.tune(context, hk.Source.file(tmp_path / "main.hk"), "add", hk.Space({"QUICK": [0, 1]}), **options)
        add(queue, y, global_size=1)

    y = hk.Array(queue, [0], "int32")
    with pytest.raises(KeyboardInterrupt):
        call(1, progress=stop)
    call(10)
    assert y.to_host(queue)[0] == 1


def test_an_output_that_is_too_large_to_copy_is_restored_in_place(run_python, on_device, context):
    if context.device.platform != "Portable Computing Language":
        pytest.skip("only PoCL can be given less memory")
    script = """
y = hk.Array.empty(queue, queue.device.max_buffer_size // 4, np.float32)
y.fill(queue, 5)
kernel = tuned("large", trials=2)
kernel(queue, y, 0)
print(len(kernel.results[0].trials), y[:9].to_host(queue).tolist())
"""
    assert run_python(HEAD + script, **on_device, POCL_MEMORY_LIMIT="1") == f"2 {[6.0] * 8 + [5.0]}"


def test_linked_sources_tell_results_apart(context, queue, own_cache):
    amount = "__device__ int amount()" if context.device.api == "cuda" else "int amount()"
    main = hk.Source.portable(amount + ";\nKERNEL void add(GLOBAL_MEM int *y) { *y += amount(); }")
    y = hk.Array(queue, [0], "int32")
    keys = set()
    for step in (1, 10):
        add = hk.tune(context, main, "add", link=[hk.Source.portable(f"{amount} {{ return {step}; }}")])
        add(queue, y, global_size=1)
        keys.add(add.results[0].key)
    assert (len(keys), y.to_host(queue)[0]) == (2, 11)


def test_the_tutorial_multiplies_matrices_that_no_tile_divides(run_python, on_device):
    example = str(Path(__file__).parents[2] / "examples" / "tuning" / "matmul.py")
    if not Path(example).exists():
        pytest.skip("needs the checkout")
    script = f"import runpy, sys\nsys.argv[1:] = '37', '1'\nrunpy.run_path({example!r}, run_name='__main__')"
    assert "1 trials in" in run_python(script, **on_device)
