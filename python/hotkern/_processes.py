"""Keeps the children of `multiprocessing` from losing what they built."""

import os
import sys

from ._core import flush_cache

_watched = 0


def flush_when_a_child_ends() -> None:
    """Such a child ends with `os._exit`, which does not wait for entries that are stored in the background."""
    global _watched
    multiprocessing = sys.modules.get("multiprocessing")
    if _watched != os.getpid() and multiprocessing is not None and multiprocessing.parent_process() is not None:
        from multiprocessing.util import Finalize

        _watched = os.getpid()
        Finalize(None, flush_cache, exitpriority=0)
