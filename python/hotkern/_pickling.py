"""What a pickle calls to make an object again. Stored pickles name these functions, so they must stay."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal

from ._core import DeviceInfo, Source


def source_from(
    text: str | Callable[[DeviceInfo], str] | None,
    language: Literal["opencl", "cuda", "portable"],
    name: str,
    headers: list[tuple[str, str]],
) -> Source:
    """With no text, `name` is a file's path."""
    if text is None:
        source = Source.file(name, language)
    else:
        source = Source.text(text, language, name) if isinstance(text, str) else Source.generated(text, language, name)
    for header, content in headers:
        source = source.with_headers({header: content})
    return source
