"""`print` and f-strings, as the device's printf."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from . import kinds, series
from .errors import Refusal
from .state import Trace
from .values import Composite, Place, Text, Value, describe, is_host

_SPEC = re.compile(r"([<>]?)([+ ]?#?0?\d*(?:\.\d+)?)([dxXoceEfFgG]?)")


def joined(pieces: list[Text], between: str = "") -> Text:
    return Text(
        between.replace("%", "%%").join(piece.format for piece in pieces),
        [ref for piece in pieces for ref in piece.refs],
    )


def text_of(trace: Trace, value: Any, spec: str = "") -> Text:
    if is_host(value):
        return Text(trace.host.call(format, value, spec).replace("%", "%%"), [])
    if isinstance(value, Text) and not spec:
        return value
    if isinstance(value, Composite) and issubclass(value.cls, (np.ndarray, list)):
        value = series.unrolled(trace, value)
    if isinstance(value, (tuple, list)):
        inner = joined([text_of(trace, item) for item in value], ", ")
        return Text(
            f"[{inner.format}]" if isinstance(value, list) else f"({inner.format}{',' * (len(value) == 1)})", inner.refs
        )
    match = _SPEC.fullmatch(spec)
    if not isinstance(value, (Value, Place)) or not trace.kind(value).is_number or match is None:
        raise Refusal(f"a device cannot print {describe(value)}" + (f" with the format {spec!r}" if spec else ""))
    kind = trace.kind(value)
    side, flags, conversion = match.groups()
    conversion = conversion or ("d" if all(each.is_integer for each in kind.cases or [kind]) else "g")
    trace.needs_double |= "." in flags and trace.common(value, 0.0).is_rounded
    flags = ("-" if side == "<" else "") + flags
    if kind.type.family == "complex":
        parts = [trace.builder.member(value.ref, part) for part in ("real", "imag")]
        return Text(f"(%{flags}{conversion}%+{flags}{conversion}j)", parts)
    type = trace.common(value, 0.0).type if conversion in "eEfFgG" else kinds.promoted(kind).type
    return Text(f"%{flags}{conversion}", [trace.convert(value, type)])


def print_(trace: Trace, *values: object, sep: str = " ", end: str = "\n") -> None:
    trace.leave_host()
    text = joined([joined([text_of(trace, value) for value in values], sep), text_of(trace, end)])
    trace.builder.print(text.format, text.refs)
