"""Linking, and the choice of a compiler, as Python and the command spell them."""

import subprocess
import sys

import hotkern as hk
import numpy as np
import pytest

CALLER = """FUNCTION int own(void) { return FACTOR; }
LINKED_FUNCTION int shifted(int x);
KERNEL void apply(GLOBAL_MEM int *x) { x[0] = shifted(x[0]) * own(); }"""
CALLEE = """FUNCTION int own(void) { return ${offset}; }
LINKED_FUNCTION int shifted(int x) { return x + own() + FACTOR + (int)get_global_id(0); }"""


def test_portable_sources_link_and_share_the_options(queue, tmp_path):
    (tmp_path / "shifted.hk").write_text(CALLEE)
    options = {"defines": {"FACTOR": 2}, "values": {"offset": 10}}
    program = hk.Program(queue.context, hk.Source.portable(CALLER), link=tmp_path / "shifted.hk", **options)
    x = hk.Array(queue, np.array([1], np.int32))
    program.kernels.apply(queue, x, global_size=1)
    assert x.to_host(queue)[0] == 26
    with pytest.raises(TypeError, match=r"Source\.object"):
        hk.Program(queue.context, hk.Source.portable(CALLER), link=[b"bytes"])
    with pytest.raises(hk.BuildError, match="junk"):
        hk.Program(queue.context, hk.Source.portable(CALLER), link=[hk.Source.object(b"x", "junk")], **options)


def test_the_command_links(tmp_path):
    (tmp_path / "apply.hk").write_text(CALLER)
    (tmp_path / "shifted.hk").write_text(CALLEE)
    (tmp_path / "nothing.cu").write_text("")

    def build(*flags):
        command = [sys.executable, "-m", "hotkern", "build", "apply.hk", "--target=sm_90", "-DFACTOR=2", *flags]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert build("--link", "shifted.hk", "--set", "offset=1", "--no-lto").returncode == 0
    unresolved = build("--link", "nothing.cu")
    assert unresolved.returncode == 1 and "shifted(int)" in unresolved.stderr
