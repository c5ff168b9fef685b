"""Results as Markdown: in full, or compact enough for the docs."""

import statistics
from collections.abc import Sequence
from itertools import groupby

from comparisons import compare, goal_against_fastest, group_means
from measure import Measurement, Series, api_of
from results import PARTS, Results
from rows import OPENCL_SHARE, most_extra_bytes
from tables import format_bytes, format_time, table, table_head, table_line, verdict

COLUMNS = ("Row", "Device", "Time", "Speed", "Roofline", "First call", "Peer", "Peer's speed", "Ratio", "Goal", "Met")
COMPACT_COLUMNS = ("Row", "Time", "Speed", "Roofline", "Fastest peer", "Ratio", "Goal", "`opencl` / `cpu`")
MEMORY_COLUMNS = ("Row", "Arrays", "Extra memory on cpu", "Peer's", "Goal", "Met")


def fact_lines(machine: dict[str, str]) -> list[str]:
    return [f"- {name}: {value}" for name, value in machine.items()]


def format_speed(measurement: Measurement, series: Series) -> str:
    amount, unit = measurement.row.work()
    return f"{amount / series.best / 1e9:.1f} {unit}"


def format_roofline(measurement: Measurement, series: Series) -> str:
    seconds, roof = measurement.roofs.bound(measurement.row)
    return f"{seconds / series.best:.0%} of {roof}"


def verdict_cells(ratio: float, goals: Sequence[float]) -> list[str]:
    wanted = ", ".join(f"≥ {goal:g}" for goal in goals)
    return [f"{ratio:.2f}", wanted, ", ".join(verdict(ratio >= goal) for goal in goals)]


def row_lines(measurement: Measurement) -> list[str]:
    return [
        table_line(
            [
                *(measurement.row.name, each.device, format_time(each.ours.best), format_speed(measurement, each.ours)),
                # Another device may not be this processor.
                format_roofline(measurement, each.ours) if each.device == "cpu" else "",
                *(format_time(each.ours.first), each.peer.name, format_speed(measurement, each.peer)),
                *verdict_cells(each.ratio, each.goals),
            ]
        )
        for each in compare(measurement)
    ]


def mean_lines(measurements: Sequence[Measurement]) -> list[str]:
    return [
        table_line([f"{group.name}, mean of {len(group.rows)}", "cpu", *[""] * 6, *verdict_cells(mean, [goal])])
        for group, mean, goal in group_means(measurements)
    ]


def memory_lines(measurements: Sequence[Measurement]) -> list[str]:
    rows = []
    for each in measurements:
        if each.group.limits_memory and "cpu" in each.devices:
            arrays, extra = each.row.array_bytes(), each.devices["cpu"].extra_bytes
            limit = most_extra_bytes(arrays)
            *amounts, goal = map(format_bytes, (arrays, extra, each.fastest_peer().extra_bytes, limit))
            rows.append([each.row.name, *amounts, f"< {goal}", verdict(extra < limit)])
    return table(MEMORY_COLUMNS, rows)


def peak_lines(measurements: Sequence[Measurement]) -> list[str]:
    peaks = [each.roofs.flops / 1e9 for each in measurements]
    if not peaks:
        return []
    spread = f"{min(peaks):.0f} to {max(peaks):.0f}"
    return ["", f"The FMA roof is measured beside each row: {statistics.median(peaks):.0f} GFLOP/s in fp32 ({spread})."]


def closing_lines(results: Results) -> list[str]:
    """What follows the main table."""
    parts = [line for part in PARTS for line in part.lines(results.records_of(part))]
    return [*peak_lines(results.measurements), *memory_lines(results.measurements), *parts]


def full_lines(results: Results) -> list[str]:
    rows = [line for each in results.measurements for line in row_lines(each)]
    main = ["", table_head(COLUMNS), *rows, *mean_lines(results.measurements)] if rows else []
    return [*fact_lines(results.machine), *main, *closing_lines(results)]


def mark(ratio: float, goal: float) -> str:
    return f"{ratio:.2f}" if ratio >= goal else f"**{ratio:.2f}**"


def compact_cells(each: Measurement) -> list[str]:
    cpu, goal = each.devices["cpu"], goal_against_fastest(each)
    has_goal = any(pair.peer is cpu for pair in compare(each))
    shares = [ours.ratio_to(cpu) for device, ours in each.devices.items() if api_of(device) == "opencl"]
    return [
        *(each.row.name, format_time(cpu.best), format_speed(each, cpu), format_roofline(each, cpu)),
        *(each.fastest_peer().name, mark(each.ratio("cpu"), goal), f"{goal:g}"),
        ", ".join(mark(share, OPENCL_SHARE) if has_goal else f"({share:.2f})" for share in shares),
    ]


def compact_lines(results: Results) -> list[str]:
    """One line for each row on `cpu`."""
    measurements = [each for each in results.measurements if "cpu" in each.devices]
    means = {group: [mark(mean, goal), f"{goal:g}"] for group, mean, goal in group_means(measurements)}
    rows = []
    for group, members in groupby(measurements, lambda each: each.group):
        title = f"*{group.name}*" + (", mean" if group in means else "")
        rows += [[title, *[""] * 4, *means.get(group, ["", ""]), ""], *map(compact_cells, members)]
    key = f"A bold figure misses its goal. That of `opencl` is {OPENCL_SHARE}, but not for the short rows in brackets."
    main = [*table(COMPACT_COLUMNS, rows), "", key] if rows else []
    return [*fact_lines(results.machine), *main, *closing_lines(results)]
