"""Turns measurements into comparisons, and those into Markdown or JSON."""

import os
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from measure import Measurement, Series, api_of
from model import Group
from programs import Workshop, environment, execute
from rows import EXTRA_BYTES, EXTRA_SHARE, OPENCL_SHARE, OPENCL_SHARE_FROM_SECONDS
from toolchains import LIBRARY_SOURCES

COLUMNS = ("Row", "Device", "Time", "Speed", "First call", "Peer", "Peer's speed", "Ratio", "Goal", "Met")
MEMORY_COLUMNS = ("Row", "Arrays", "Extra memory on cpu", "Peer's", "Goal", "Met")


@dataclass(frozen=True)
class Comparison:
    device: str
    ours: Series
    peer: Series
    goals: list[float]

    @property
    def ratio(self) -> float:
        return self.ours.ratio_to(self.peer)


def compare(measurement: Measurement) -> list[Comparison]:
    """For each device, one comparison with the fastest peer, and one with each other peer that a goal names."""
    comparisons: list[Comparison] = []
    cpu = measurement.devices.get("cpu")
    for device, ours in measurement.devices.items():
        fastest = measurement.fastest_peer()
        by_peer = {fastest.name: Comparison(device, ours, fastest, [])}
        for goal in measurement.group.goals_of(measurement.row):
            if goal.device == api_of(device):
                peer = measurement.fastest_peer(goal.against)
                by_peer.setdefault(peer.name, Comparison(device, ours, peer, [])).goals.append(goal.ratio)
        comparisons += by_peer.values()
        if api_of(device) == "opencl" and cpu and cpu.best > OPENCL_SHARE_FROM_SECONDS:
            comparisons.append(Comparison(device, ours, cpu, [OPENCL_SHARE]))
    return comparisons


def group_means(measurements: Sequence[Measurement]) -> list[tuple[Group, float, float]]:
    """The geometric mean on `cpu` and its goal, for each group that has such a goal and was measured in full."""
    means = []
    for group in dict.fromkeys(measurement.group for measurement in measurements):
        members = [each for each in measurements if each.group == group and "cpu" in each.devices]
        if group.mean is not None and len(members) == len(group.rows):
            ratios = [member.devices["cpu"].ratio_to(member.fastest_peer()) for member in members]
            means.append((group, statistics.geometric_mean(ratios), group.mean))
    return means


def describe_machine(workshop: Workshop, mdhcc: str) -> dict[str, str]:
    def first_line(*command: str) -> str:
        return (execute(command) or "").partition("\n")[0]

    fields = [line.partition(":") for line in Path("/proc/cpuinfo").read_text().splitlines()]
    cpu = {name.strip(): value.strip() for name, _, value in fields}
    model = ", ".join(f"{name} {cpu[name]}" for name in ("cpu family", "model") if name in cpu)
    settings = [f"{name}={value}" for name, value in environment().items() if name.startswith(("MDH_", "POCL_"))]
    facts = {
        "Processor": f"{cpu.get('model name', os.uname().machine)} ({model}), {len(os.sched_getaffinity(0))} threads",
        "Load before the run": f"{os.getloadavg()[0]:.2f}",
        "mdhcc": first_line(mdhcc, "--version"),
        "gcc": first_line("gcc", "--version"),
        "Polly": first_line("clang-19", "--version"),
        "Libraries": "; ".join(workshop.describe_library(library) for library in LIBRARY_SOURCES),
        "Environment": " ".join(settings),
    }
    lister = Path(mdhcc).with_name("mdh-devices")
    if lister.exists():
        facts["Devices"] = "; ".join(" ".join(line.split()) for line in (execute([lister]) or "").splitlines())
    return {name: value for name, value in facts.items() if value}


def table_line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def table_head(columns: Sequence[str] = COLUMNS) -> str:
    return f"{table_line(columns)}\n{'|---' * len(columns)}|"


def format_time(seconds: float) -> str:
    scale, unit = next(((s, u) for s, u in [(1, "s"), (1e-3, "ms"), (1e-6, "µs")] if seconds >= s), (1e-9, "ns"))
    return f"{seconds / scale:.4g} {unit}"


def verdict_cells(ratio: float, goals: Sequence[float]) -> list[str]:
    wanted = ", ".join(f"≥ {goal:g}" for goal in goals)
    met = ", ".join("yes" if ratio >= goal else "**no**" for goal in goals)
    return [f"{ratio:.2f}", wanted, met]


def row_lines(measurement: Measurement) -> list[str]:
    amount, unit = measurement.row.work()

    def speed(series: Series) -> str:
        return f"{amount / series.best / 1e9:.1f} {unit}"

    return [
        table_line(
            [
                *(measurement.row.name, each.device),
                *(format_time(each.ours.best), speed(each.ours), format_time(each.ours.first)),
                *(each.peer.name, speed(each.peer), *verdict_cells(each.ratio, each.goals)),
            ]
        )
        for each in compare(measurement)
    ]


def mean_lines(measurements: Sequence[Measurement]) -> list[str]:
    return [
        table_line([f"{group.name}, mean of {len(group.rows)}", "cpu", *[""] * 5, *verdict_cells(mean, [goal])])
        for group, mean, goal in group_means(measurements)
    ]


def memory_lines(measurements: Sequence[Measurement]) -> list[str]:
    """A table of its own, or nothing."""
    lines = []
    for each in measurements:
        if each.group.limits_memory and "cpu" in each.devices:
            arrays, extra = each.row.array_bytes(), each.devices["cpu"].extra_bytes
            limit = max(EXTRA_SHARE * arrays, EXTRA_BYTES)
            *amounts, goal = (f"{n / 2**20:.1f} MiB" for n in (arrays, extra, each.fastest_peer().extra_bytes, limit))
            lines.append(table_line([each.row.name, *amounts, f"< {goal}", "yes" if extra < limit else "**no**"]))
    return ["", table_head(MEMORY_COLUMNS), *lines] if lines else []


def as_json(machine: dict[str, str], measurements: Sequence[Measurement]) -> dict[str, object]:
    rows = [
        {
            "row": each.row.name,
            "group": each.group.name,
            "sizes": each.row.sizes,
            "survey": {entry.name: seconds for entry, seconds in each.survey.items()},
            "series": [asdict(series) for series in [*each.devices.values(), *each.peers.values()]],
            "comparisons": [
                {"device": pair.device, "peer": pair.peer.name, "ratio": pair.ratio, "goals": pair.goals}
                for pair in compare(each)
            ],
        }
        for each in measurements
    ]
    means = [{"group": group.name, "ratio": mean, "goal": goal} for group, mean, goal in group_means(measurements)]
    return {"machine": machine, "rows": rows, "means": means}
