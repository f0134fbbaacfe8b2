"""Importing, the GIL, Ctrl-C and the end of the interpreter, each in a process of its own."""

import signal
import subprocess
import sys

import hotkern as hk
import pytest

ENDLESS_KERNEL = """
    queue = hk.Queue(hk.Context())
    x = hk.Array.zeros(queue, 1, np.float32)
    program = hk.Program(queue.context, source)  # NVIDIA's OpenCL would wait for the kernel to release it
    done = program.kernels.slow_increment(queue, x, 2**62, global_size=1, event=True)
"""

# A build of the same key on another thread never ends.
ENDLESS_BUILD = """
    import threading
    key, started = hk.CacheKey("endless").add("pid", str(os.getpid())), threading.Event()
    def never():
        started.set()
        threading.Event().wait()
    threading.Thread(target=hk.get_or_build, args=(key, never), daemon=True).start()
    started.wait()
"""

ENDLESS_TEMPLATE = """
    def spin():
        while True:
            pass
    context, spinning = hk.Context(), hk.Source.portable("${spin()}")
"""


def test_import_loads_nothing_heavy():
    script = "import sys; before = set(sys.modules); import hotkern; print(*sorted(set(sys.modules) - before))"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert set(loaded) - {"atexit"} == {"hotkern", "hotkern._core", "hotkern._errors"}


@pytest.mark.parametrize(
    "setup, wait",
    [
        (ENDLESS_KERNEL, "queue.finish()"),
        (ENDLESS_KERNEL, "x.to_host(queue)"),
        (ENDLESS_BUILD, "hk.get_or_build(key, never)"),
        (ENDLESS_TEMPLATE, "hk.Program(context, spinning, values={'spin': spin})"),
        (ENDLESS_TEMPLATE, "hk.build_all(context, [spinning], values={'spin': spin})"),
    ],
    ids=["finish", "to_host", "get_or_build", "Program", "build_all"],
)
def test_ctrl_c_ends_a_wait_and_other_threads_run_during_it(run_python, setup, wait):
    script = f"""
    import os, signal, threading
    signal.signal(signal.SIGINT, signal.default_int_handler)
    {setup}
    try:
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        {wait}
    except KeyboardInterrupt:
        print("interrupted")
        os._exit(0)
    """
    assert run_python(script, HOTKERN_DEVICE=hk.devices()[-1].id) == "interrupted"


def test_exit_is_clean_after_an_interrupted_compile(start_python, tmp_path):
    process = start_python(
        """
        import signal
        def interrupt(*_):
            raise KeyboardInterrupt
        context = hk.Context()
        signal.signal(signal.SIGALRM, interrupt)
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.002)
            hk.Program(context, source, cache_mode="off")
        except KeyboardInterrupt:
            print("interrupted")
        """,
        POCL_CACHE_DIR=str(tmp_path / "pocl"),
    )
    assert (*process.communicate(timeout=200), process.returncode) == ("interrupted\n", "", 0)


def test_unhandled_ctrl_c_ends_the_process_at_once(start_python):
    process = start_python(f"""
    import signal
    signal.signal(signal.SIGINT, signal.default_int_handler)
    {ENDLESS_TEMPLATE}
    hk.Program(context, spinning, values={{"spin": lambda: print("building") or spin()}})
    """)
    assert process.stdout.readline() == "building\n"
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=200)[1].endswith("KeyboardInterrupt\n")
    assert process.returncode == -signal.SIGINT


def test_exit_is_clean_with_work_of_every_kind_under_way(run_python):
    run_python("""
        import threading, warnings
        warnings.simplefilter("ignore")
        queue = hk.Queue(hk.Context())
        x = hk.Array.zeros(queue, 4, np.float32)
        saxpy = hk.Program(queue.context, source).kernels.saxpy
        def launch_for_ever():
            while True:
                saxpy(queue, x, x, 1.0, 0, global_size=0)
        threading.Thread(target=launch_for_ever, daemon=True).start()
        x.write_async(queue, np.ones(4, np.float32))
        for number in range(8):
            hk.build_async(queue.context, hk.Source.portable("// ${f()}"), values={"f": lambda: 1})
    """)


@pytest.mark.parametrize("where", ["build()", "child = Process(target=build); child.start(); child.join()"])
def test_what_was_built_is_stored_by_the_end(run_python, tmp_path, where):
    script = f"""
        from multiprocessing import get_context
        Process = get_context("fork").Process
        def build():
            print(hk.Program(hk.Context(), hk.Source.portable("KERNEL void k() {{}}")).report().cache)
        {where}
    """
    assert [run_python(script, HOTKERN_CACHE_DIR=str(tmp_path / "cache")) for _ in range(2)] == ["miss", "hit"]
