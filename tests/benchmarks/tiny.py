"""What the directive adds under `auto` to a call of a 16-element nest, and to a process that runs only that."""

import json
import statistics
import time
from dataclasses import dataclass
from pathlib import Path

from measure import Bench, Part, traced
from model import Toolchain
from programs import execute
from tables import format_time, table, verdict

MOST_SECONDS = {"tiny-call": 100e-9, "tiny-process": 2e-3}
WITHOUT_DIRECTIVES = Toolchain("plain loop", "clang-19", ("-O2",))


@dataclass(frozen=True)
class Cost:
    """The seconds of both sides in each round."""

    nest: str
    ours: list[float]
    plain: list[float]

    @property
    def added(self) -> float:
        return statistics.median(ours - plain for ours, plain in zip(self.ours, self.plain, strict=True))


def measure_calls(bench: Bench) -> list[Cost]:
    program = bench.workshop.standalone("call_cost.c", bench.mdhcc)
    traced(bench.workshop, "auto", lambda variables: execute([program, 0], variables))
    costs: dict[str, Cost] = {}
    for _ in range(bench.effort.rounds):
        for line in map(json.loads, (execute([program, bench.effort.seconds / 10]) or "").splitlines()):
            cost = costs.setdefault(line["nest"], Cost(line["nest"], [], []))
            cost.ours.append(line["ours"])
            cost.plain.append(line["plain"])
    return list(costs.values())


def best_process(program: Path, seconds: float) -> float:
    end, times = time.perf_counter() + seconds, list[float]()
    while not times or time.perf_counter() < end:
        start = time.perf_counter()
        execute([program], timeout=None)  # With a timeout Python polls for the end, and sleeps in between.
        times.append(time.perf_counter() - start)
    return min(times)


def measure_process(bench: Bench) -> list[Cost]:
    ours, plain = (bench.workshop.standalone("process_cost.c", each) for each in (bench.mdhcc, WITHOUT_DIRECTIVES))
    traced(bench.workshop, "auto", lambda variables: execute([ours], variables))
    cost = Cost("a process with 16 sums", [], [])
    for _ in range(bench.effort.rounds):
        cost.ours.append(best_process(ours, bench.effort.seconds))
        cost.plain.append(best_process(plain, bench.effort.seconds))
    return [cost]


def measure(bench: Bench, row: str) -> list[Cost]:
    return measure_calls(bench) if row == "tiny-call" else measure_process(bench)


def lines(results: dict[str, list[Cost]]) -> list[str]:
    def cells(cost: Cost, most: float) -> list[str]:
        times = map(format_time, (statistics.median(cost.ours), statistics.median(cost.plain), cost.added))
        return [cost.nest, *times, f"≤ {format_time(most)}", verdict(cost.added <= most)]

    return table(
        ("Tiny nest", "Time under `auto`", "Plain loop", "Added", "Goal", "Met"),
        [cells(cost, MOST_SECONDS[row]) for row, costs in results.items() for cost in costs],
    )


PART = Part("Tiny", tuple(MOST_SECONDS), Cost, measure, lines)
