"""One library's own settings, and the sign of life of a long build."""

import io

import hotkern as hk
import numpy as np
import pytest
from hotkern import _progress


def cached(word, configuration):
    return hk.get_or_build(hk.CacheKey(word).add("word", word), word.encode, configuration=configuration)


def test_each_has_its_own_folder_bundles_and_log(tmp_path):
    before = hk.cache_settings()
    maker, user = hk.Configuration(folder=tmp_path / "a"), hk.Configuration(folder=tmp_path / "b", mode="require")
    heard = []
    maker.set_log_function(lambda level, message: heard.append((level, message)))
    maker.set_log_level("info")

    assert cached("own", maker).cache == "miss"
    with pytest.raises(hk.BuildError):
        cached("own", user)
    user.use_bundle(maker.bundle_of_this_run())
    assert cached("own", user).cache == "hit"
    assert [(level, "own is not in the cache" in message) for level, message in heard] == [("info", True)]
    assert hk.cache_settings().folder == before.folder
    with pytest.raises(TypeError, match="no setting 'foldr'"):
        hk.Configuration(foldr="x")


def test_a_context_carries_it_to_decorated_kernels(context, queue, tmp_path):
    own = hk.Configuration(folder=tmp_path)

    @hk.kernel
    def configured(y):
        y[hk.global_id()] = 41

    own_queue = hk.Queue(context.with_configuration(own))
    y = hk.Array(queue, np.zeros(4, np.int32))
    queue.finish()
    configured(own_queue, y, global_size=4)
    assert y.to_host(own_queue).tolist() == [41] * 4
    assert len(own.bundle_of_this_run()) == len(hk.CacheFolder(tmp_path).entries()) == 1


def test_a_long_build_is_named_while_it_is_waited_for(run_python):
    run_python("""
        import os
        import hotkern as hk
        from hotkern import _progress

        def hear(level, message):
            os._exit(0 if message.startswith("building slow.cl, ") else 1)

        _progress._FIRST_MESSAGE_SECONDS = 0
        hk.set_log_function(hear)
        doubling = "".join(f"#define E{n + 1} E{n} E{n}\\n" for n in range(50))
        hk.Program(hk.Context("opencl"), hk.Source.opencl(f"#define E0\\n{doubling}E50", "slow.cl"))
        raise SystemExit(1)
    """)


@pytest.mark.parametrize("is_terminal", [True, False])
def test_a_terminal_gets_one_line_and_a_log_few(monkeypatch, is_terminal):
    errors = io.StringIO()
    errors.isatty = lambda: is_terminal
    monkeypatch.setattr("sys.stderr", errors)
    monkeypatch.delitem(_progress.sys.modules, "ipykernel", raising=False)
    display = _progress.LongBuild()
    for seconds in range(1, 50):
        display.show("gemm.cu", seconds)
    display.end()
    if is_terminal:
        assert "\n" not in errors.getvalue()
        assert errors.getvalue().split("\r")[-3:] == ["hotkern: building gemm.cu, 49 s so far", " " * 38, ""]
    else:
        assert errors.getvalue().splitlines() == [f"hotkern: building gemm.cu, {n} s so far" for n in (10, 20, 40)]


def test_a_bundle_with_a_tuples_numbers_as_constants_serves_where_nothing_compiles(context, queue, tmp_path):
    def scale(y, by):
        y[0] = by[0] * by[1]

    maker, user = hk.Configuration(folder=tmp_path / "a"), hk.Configuration(folder=tmp_path / "b", mode="require")
    y, kernel = hk.Array.zeros(queue, 1, np.int64), hk.task(scale)
    queue.finish()
    for given in hk.constant((2, 3)), (np.int8(1), np.int8(1)):
        hk.task(scale).compile(context.with_configuration(maker), y, given)
    user.use_bundle(maker.bundle_of_this_run())
    shipped = hk.Queue(context.with_configuration(user))
    for by in (2, 3), (np.int8(4), np.int8(5)), (2, 3):
        kernel(shipped, y, by)
        assert y.to_host(shipped)[0] == by[0] * by[1]
        with pytest.raises(hk.TraceError, match="'require'"):
            kernel(shipped, y, (2, 4))


def test_relative_paths_stay_put_when_the_host_changes_its_folder(tmp_path, monkeypatch):
    (tmp_path / "below").mkdir()
    monkeypatch.chdir(tmp_path)
    maker = hk.Configuration(folder="made")
    user = hk.Configuration(folder="empty", mode="require", bundles=["shipped.bundle"])
    monkeypatch.chdir("below")
    cached("word", maker)
    maker.bundle_of_this_run().save(tmp_path / "shipped.bundle")
    assert cached("word", user).cache == "hit"
    assert (tmp_path / "made").is_dir()
    assert not list((tmp_path / "below").iterdir())
