"""Making and converting arrays, and copying, pickling and showing hotkern's objects."""

import copy
import pickle

import hotkern as hk
import numpy as np
import pytest


def generate(device):
    return f"// for {device.target}\n"


def test_arrays_are_made_as_numpy_makes_them(queue):
    like = np.zeros((2, 3), np.int16)
    for ours, numpys in (
        (hk.Array.full(queue, (2, 2), 1.5), np.full((2, 2), 1.5)),
        (hk.Array.ones(queue, 3, np.complex64), np.ones(3, np.complex64)),
        (hk.Array.zeros_like(queue, hk.Array.empty_like(queue, like).T), like.T),
        (hk.Array.ones_like(queue, like, bool), np.ones_like(like, bool)),
        (hk.Array.full_like(queue, like, -7), np.full_like(like, -7)),
    ):
        np.testing.assert_array_equal(ours.to_host(queue), numpys, strict=True)
    with pytest.raises(hk.ArgumentError, match="no value of int16"):
        hk.Array.full_like(queue, like, 0.5)


def test_copy_and_astype_give_new_row_major_arrays(queue):
    host = np.linspace(-40, 300, 30, dtype=np.float32).reshape(5, 6)
    x = hk.Array(queue, host)
    made = [x.T.copy(queue), x.astype(queue, np.float32), x.astype(queue, np.float16), x.T.astype(queue, np.int16)]
    x.fill(queue, 0)
    for ours, numpys in zip(made, [host.T, host, host.astype(np.float16), host.T.astype(np.int16)], strict=True):
        assert ours.is_contiguous
        np.testing.assert_array_equal(ours.to_host(queue), numpys, strict=True)
    with pytest.raises(hk.ArgumentError, match="does not convert"):
        hk.Array.empty(queue, 1, np.complex64).astype(queue, np.float32)


def test_item_and_new_axes_are_numpys(queue):
    host = np.arange(24).reshape(2, 3, 4)
    x = hk.Array(queue, host)
    for key in None, np.s_[:, None], np.s_[..., None], np.s_[None, 1, ..., None, ::-2], np.s_[1, 2, 3, None, None]:
        np.testing.assert_array_equal(x[key].to_host(queue), host[key], strict=True)
    assert x[:, None].is_contiguous
    assert (x[1, 2, 3].item(queue), type(x[0, :1, :1].item(queue))) == (23, int)
    with pytest.raises(hk.ArgumentError, match="one element"):
        x.item(queue)


def test_sequence_fills_a_view_at_each_replay(queue):
    x = hk.Array.zeros(queue, (2, 3), np.float32)
    sequence = hk.Sequence(queue)
    step = sequence.add_fill(x[:, 1], 2.5)
    assert not x.to_host(queue).any()
    sequence.replay()
    sequence.set(step, 0, x[:, 2])
    sequence.set(step, 1, -1)
    sequence.replay()
    assert x.to_host(queue).tolist() == [[0, 2.5, -1]] * 2


def test_writes_to_a_view_of_a_tensor_count_for_autograd(torch):
    tensor, stream = torch.zeros(4, device="cuda"), torch.cuda.current_stream()
    queue = hk.as_queue(stream)
    view, other, host = hk.as_array(queue, tensor), hk.Array.ones(queue, 4, np.float32), np.ones(4, np.float32)
    sequences = [hk.Sequence(queue) for _ in range(3)]
    sequences[0].add_fill(view, 1), sequences[1].add_copy(view, other), sequences[2].add_write(view, host)
    other.copy_from(queue, view)
    for version, write in enumerate(
        (
            lambda: view[1:].fill(queue, 2),
            lambda: view.copy_from(queue, other),
            lambda: view.write(queue, host),
            lambda: view.write_async(queue, host).wait(),
            lambda: view.buffer.fill(queue, b"\0"),
            lambda: view.buffer.write(queue, host),
            *(sequence.replay for sequence in sequences),
        )
    ):
        assert tensor._version == version
        write()
    assert tensor._version == 9


def test_sources_can_be_pickled(tmp_path, context):
    (path := tmp_path / "grüß.txt").write_text("// a file\n")
    text = hk.Source.portable('#include "a.h"\nKERNEL void k(GLOBAL_MEM int *x) { *x = A; }', "k.hk")
    for source in hk.Source.file(path, "portable"), hk.Source.generated(generate), text:
        again = pickle.loads(pickle.dumps(source))
        assert (again.name, again.language) == (source.name, source.language)
        assert hk.render(again, context.device) == hk.render(source, context.device)
    program = hk.Program(context, pickle.loads(pickle.dumps(text.with_headers({"a.h": "#define A 1"}))))
    assert repr(program) == f"<hotkern.Program with k on {context.device.id}>"


def test_objects_that_hold_kernels_can_be_copied_and_shown(queue, kernels):
    held = [kernels.saxpy, kernels, queue, queue.context]
    assert all(a is b for a, b in zip(copy.deepcopy(held), held, strict=True))
    assert copy.copy(held[0]) is held[0]
    assert "saxpy" in repr(kernels)
    assert repr(hk.Array.empty(queue, 3, np.float32)) == "<hotkern.Array of float32, shape (3,)>"
