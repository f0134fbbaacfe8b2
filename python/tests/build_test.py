"""Devices, programs, messages, batches and the cache."""

import json
import subprocess
import sys
import warnings

import hotkern as hk
import numpy as np
import pytest

WARNS = hk.Source.portable('#warning "mind this"\nKERNEL void k(GLOBAL_MEM int *x) { x[0] = 1; }', "warns.hk")
STORE = hk.Source.portable("KERNEL void store(GLOBAL_MEM double *x) { x[0] = VALUE; }")


def stored(queue, program):
    out = hk.Array.empty(queue, 1, np.float64)
    program.kernels.store(queue, out, global_size=1)
    return out.to_host(queue)[0]


def test_ways_to_choose_a_device(context):
    device = context.device
    for choice in (device.id, device, [device], lambda info: info.id == device.id):
        assert hk.Context(choice).devices == [device]
    assert hk.Context.adopt(device.api, context.native()).native() == context.native()
    with pytest.raises(hk.DeviceError, match=device.id):
        hk.Context("no such device")
    with pytest.raises(ZeroDivisionError):
        hk.Context(lambda info: 1 / 0)


def test_kernels_and_their_signatures(kernels):
    assert {kernel.name for kernel in kernels} == set(dir(kernels)) and len(kernels) == 5
    assert "saxpy" in kernels and kernels["saxpy"] is kernels.saxpy
    parameters = [(p.name, p.kind, p.is_const, p.dtype) for p in kernels.saxpy.signature().parameters]
    assert parameters[1:3] == [("x", "buffer", True, np.float32), ("a", "value", False, np.float32)]
    with pytest.raises(AttributeError, match="saxpy"):
        _ = kernels.daxpy


def test_defines_headers_and_options(queue, tmp_path):
    (tmp_path / "a.h").write_text("#define A 1\n")
    text = "#include <a.h>\n#include <b.h>\nKERNEL void store(GLOBAL_MEM double *x) { *x = A + B + C + D + E + F(2); }"
    (tmp_path / "k.hk").write_text(text)
    program = hk.Program(
        queue.context,
        hk.Source.file(tmp_path / "k.hk"),
        include_folders=tmp_path,
        headers={"b.h": "#define B 10"},
        defines={"C": np.int8(100), "D": 0.25, "F(x)": "(1000 * x)"},
        options="-DE=10000",
    )
    assert stored(queue, program) == 12111.25


@pytest.mark.parametrize(
    "options, words",
    [
        ({"define": {}}, "no option 'define'.*defines"),
        ({"defines": {"A": []}}, "text or a number"),
        ({"cache_mode": "no"}, "read-only"),
    ],
)
def test_bad_options_are_refused(context, options, words):
    with pytest.raises(TypeError, match=words):
        hk.Program(context, STORE, **options)


def test_build_error_gives_the_line_even_beside_latin_1(context, tmp_path):
    (tmp_path / "bad.hk").write_bytes(b"\nKERNEL void k() { /* caf\xe9 */ nothing; }")
    with pytest.raises(hk.BuildError, match=r"bad.hk[:(]2") as caught:
        hk.Program(context, hk.Source.file(tmp_path / "bad.hk"))
    assert isinstance(caught.value, hk.Error) and isinstance(caught.value, RuntimeError)


def test_text_in_place_of_a_source_names_the_remedy(context):
    with pytest.raises(TypeError, match=r"Source\.opencl"):
        hk.Program(context, "kernel void k() {}")


def test_compiler_warnings_are_python_warnings(context):
    for build in (hk.Program, hk.Program, lambda *given: hk.build_async(*given).result()):
        with pytest.warns(hk.CompilerWarning, match="mind this") as caught:
            program = build(context, WARNS)
        assert [warning.filename for warning in caught] == [__file__]
        assert "mind this" in program.log()
    with warnings.catch_warnings(), pytest.raises(hk.CompilerWarning):
        warnings.simplefilter("error")
        hk.Program(context, WARNS)

    messages = []
    hk.set_log_function(lambda level, message: messages.append(level))
    try:
        hk.Program(context, WARNS)
    finally:
        hk.set_log_function(None)
    assert messages == ["warn"]


def test_batch(queue):
    counts = []
    builds = [STORE, (STORE, {"defines": {"VALUE": 2}}), STORE]
    programs = hk.build_all(queue.context, builds, defines={"VALUE": 1}, progress=lambda *count: counts.append(count))
    assert [stored(queue, program) for program in programs] == [1, 2, 1]
    assert counts == [(1, 3), (2, 3), (3, 3)]
    with pytest.raises(hk.BuildError, match="VALUE"):
        hk.build_all(queue.context, [STORE])


def test_batch_shows_progress(context, capsys, monkeypatch):
    monkeypatch.setattr("hotkern._batch._QUIET_SECONDS", 0)
    hk.build_all(context, [STORE] * 2, defines={"VALUE": 1}, progress=True)
    assert capsys.readouterr().err.endswith("\rhotkern: built 2 of 2 programs\n")


def test_preload_serves_a_later_run(run_python):
    script = """
        context = hk.Context()
        hk.preload(context, "the tests").result()
        print(hk.Program(context, source).report().cache)
    """
    run_python(script)
    assert run_python(script) == "hit"


def test_a_program_from_python_is_a_hit_from_the_command_line(context, tmp_path):
    file = tmp_path / "k.hk"
    file.write_text(f"KERNEL void store(GLOBAL_MEM double *x) {{ x[0] = VALUE; }} // {tmp_path}")
    report = hk.Program(context, hk.Source.file(file), defines={"VALUE": 256}).report()
    hk.flush_cache()
    command = [sys.executable, "-m", "hotkern", "build", file, "-DVALUE=256", "--device", context.device.id, "--json"]
    answer = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert (answer["cache"], answer["key"]) == ("hit", report.key)


def test_any_compiler_folder_and_bundles(tmp_path):
    (tmp_path / "in.txt").write_text("one")
    key = hk.CacheKey("upper").add("version", b"\0\1").add_file("input", tmp_path / "in.txt")

    def get(folder="first", **options):
        def build():
            return (tmp_path / "in.txt").read_bytes().upper()

        result = hk.get_or_build(key, build, cache_folder=tmp_path / folder, **options)
        return result.data, result.cache

    assert [get(), get(), get(validator=lambda data: False)] == [(b"ONE", "miss"), (b"ONE", "hit"), (b"ONE", "miss")]
    (tmp_path / "in.txt").write_text("two")
    with pytest.raises(hk.BuildError, match="require"):
        get(cache_mode="require")
    with pytest.raises(ZeroDivisionError):
        hk.get_or_build(key, lambda: 1 / 0, cache_folder=tmp_path / "first")
    assert get() == (b"TWO", "miss")

    folder = hk.CacheFolder(tmp_path / "first")
    assert (folder.stats().entries, folder.verify().damaged) == (2, [])
    assert {folder.show(entry.key).binary for entry in folder.entries()} == {b"ONE", b"TWO"}
    folder.export_bundle().save(tmp_path / "both.bundle")
    assert folder.clear().entries == len(hk.Bundle.file(tmp_path / "both.bundle")) == 2
    before = hk.cache_counters().bundle_hits
    hk.use_bundle(hk.Bundle.from_bytes(bytes(hk.Bundle.file(tmp_path / "both.bundle"))))
    assert (get("second"), hk.cache_counters().bundle_hits) == ((b"TWO", "hit"), before + 1)


def test_compile_for_a_target():
    if problem := hk.status_of("cuda").compiler_problem:
        pytest.skip(problem)
    options = {"defines": {"VALUE": 1}}
    artifact = hk.compile(STORE, target="sm_90", **options)
    assert (artifact.format, artifact.binary[:4], artifact.signatures[0].name) == ("cubin", b"\x7fELF", "store")
    assert hk.compile_async(STORE, target="sm_90", **options).result().report.cache == "hit"
    assert [entry.key for entry in hk.Bundle.compile([STORE], ["sm_90"], **options).entries()] == [artifact.report.key]


def test_settings():
    before = hk.configure_cache(mode="off", remote_secret="hush")
    try:
        assert hk.get_or_build(hk.CacheKey("nothing").add("a", "b"), lambda: b"").cache == "bypass"
        assert "mode='off'" in repr(hk.cache_settings()) and "hush" not in repr(hk.cache_settings())
    finally:
        hk.set_cache_settings(before)
    jobs = hk.configure_jobs(jobs=3, compile_timeout="10m")
    assert hk.job_settings().compile_timeout == 600
    assert hk.job_settings().jobs == 3
    hk.set_job_settings(jobs)
    with pytest.raises(TypeError, match="no setting 'size'.*max_size"):
        hk.configure_cache(size=1)
