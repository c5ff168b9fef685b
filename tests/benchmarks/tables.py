"""Markdown tables, and what their cells hold."""

from collections.abc import Iterable, Sequence


def table_line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def table_head(columns: Sequence[str]) -> str:
    return f"{table_line(columns)}\n{'|---' * len(columns)}|"


def table(columns: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    """After an empty line; or nothing, if there are no rows."""
    return ["", table_head(columns), *map(table_line, rows)] if rows else []


def format_time(seconds: float) -> str:
    scale, unit = next(((s, u) for s, u in [(1, "s"), (1e-3, "ms"), (1e-6, "µs")] if abs(seconds) >= s), (1e-9, "ns"))
    return f"{seconds / scale:.3g} {unit}" if abs(seconds / scale) < 999.5 else f"{seconds / scale:.0f} {unit}"


def format_bytes(count: float) -> str:
    return f"{count / 2**20:.1f} MiB"


def format_sizes(sizes: Iterable[int]) -> str:
    return "x".join(map(str, sizes))


def verdict(is_met: bool) -> str:
    return "yes" if is_met else "**no**"
