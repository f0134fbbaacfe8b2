"""`print` and f-strings, as the device's printf."""

from __future__ import annotations

import ast
import re
from typing import Any

from . import expressions, kinds
from .errors import Refusal
from .state import Trace
from .values import Place, Text, Value, describe, is_host

_SPEC = re.compile(r"([<>]?)([+ ]?#?0?\d*(?:\.\d+)?)([dxXoceEfFgG]?)")


def _joined(pieces: list[Text], between: str = "") -> Text:
    return Text(
        between.replace("%", "%%").join(piece.format for piece in pieces),
        [ref for piece in pieces for ref in piece.refs],
    )


def _text(trace: Trace, value: Any, spec: str = "") -> Text:
    if is_host(value):
        return Text(trace.guards.call(format, value, spec).replace("%", "%%"), [])
    if isinstance(value, Text) and not spec:
        return value
    if isinstance(value, (tuple, list)):
        inner = _joined([_text(trace, item) for item in value], ", ")
        return Text(
            f"[{inner.format}]" if isinstance(value, list) else f"({inner.format}{',' * (len(value) == 1)})", inner.refs
        )
    match = _SPEC.fullmatch(spec)
    if not isinstance(value, (Value, Place)) or not trace.kind(value).is_number or match is None:
        raise Refusal(f"a device cannot print {describe(value)}" + (f" with the format {spec!r}" if spec else ""))
    kind = trace.kind(value)
    side, flags, conversion = match.groups()
    conversion = conversion or ("d" if kind.is_integer else "g")
    flags = ("-" if side == "<" else "") + flags
    if kind.type.family == "complex":
        parts = [trace.builder.member(value.ref, part) for part in ("real", "imag")]
        return Text(f"(%{flags}{conversion}%+{flags}{conversion}j)", parts)
    type = trace.common(value, 0.0).type if conversion in "eEfFgG" else kinds.promoted(kind).type
    return Text(f"%{flags}{conversion}", [trace.convert(value, type)])


def formatted(trace: Trace, node: ast.JoinedStr) -> str | Text:
    pieces = []
    for part in node.values:
        if isinstance(part, ast.FormattedValue):
            value = expressions.evaluate(trace, part.value)
            if part.conversion != -1 and is_host(value):
                value = trace.guards.call({"r": repr, "s": str, "a": ascii}[chr(part.conversion)], value)
            pieces.append(
                _text(trace, value, expressions.evaluate(trace, part.format_spec) if part.format_spec else "")
            )
        else:
            pieces.append(_text(trace, expressions.evaluate(trace, part)))
    text = _joined(pieces)
    return text if text.refs else text.format.replace("%%", "%")


def print_(trace: Trace, *values: object, sep: str = " ", end: str = "\n") -> None:
    trace.leave_host()
    text = _joined([_joined([_text(trace, value) for value in values], sep), _text(trace, end)])
    trace.builder.print(text.format, text.refs)
