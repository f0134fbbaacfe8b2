"""Results, and how they are shown."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass
class Row:
    """hotkern beside others on one piece of work. Less is better."""

    work: str
    device: str
    hotkern: float
    others: dict[str, float] = field(default_factory=dict)
    unit: str = "s"


def amount(value: float, unit: str) -> str:
    if unit == "bytes":
        return f"{value / 1e6:.1f} MB"
    scale, prefix = (1, "s") if value >= 1 else (1e3, "ms") if value >= 1e-3 else (1e6, "µs")
    return f"{value * scale:.3g} {prefix}"


def comparison(row: Row, name: str) -> str:
    other = row.others[name]
    if row.unit == "bytes":
        relation = f"{(row.hotkern - other) / 1e6:+.1f} MB"
    elif other >= 1.25 * row.hotkern:
        relation = f"{other / row.hotkern:.1f}x faster"
    else:
        relation = f"{row.hotkern / other:.2f}x its time"
    return f"{name} {amount(other, row.unit)} ({relation})"


HEADING = "| Work | Device | hotkern | Beside |\n| --- | --- | --- | --- |"


def table_line(row: Row) -> str:
    beside = "; ".join(comparison(row, name) for name in row.others)
    return f"| {row.work} | {row.device} | {amount(row.hotkern, row.unit)} | {beside} |"
