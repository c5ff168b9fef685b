"""Whether a region of a million small steps runs in constant memory, and what a step costs there."""

import json
from dataclasses import dataclass

from measure import Bench, Part, traced
from model import Toolchain
from programs import execute
from tables import format_bytes, format_time, table, verdict
from toolchains import NO_REGION

FEW, MANY = 10**4, 10**6
MOST_GROWTH = 2 << 20  # Less than one pointer for each step.
# `cpu` runs the smallest nests at once, and may put off larger ones.
CASES = (("cpu", 64), ("cpu", 16384), ("opencl", 64))


@dataclass(frozen=True)
class TimeLoop:
    """The peaks of resident memory after few steps and after many, and the seconds of one step."""

    device: str
    elements: int
    early_bytes: int
    late_bytes: int
    seconds: float
    seconds_without_region: float


def measure_case(bench: Bench, device: str, elements: int) -> TimeLoop:
    def run(toolchain: Toolchain, variables: dict[str, str], *steps: int) -> list[dict[str, float]]:
        program = bench.workshop.standalone("many_steps.c", toolchain)
        output = execute([program, elements, *steps], variables | {"MDH_AS_GPU": "1"})
        return [json.loads(line) for line in (output or "").splitlines()]

    few, many = (10, 100) if bench.only_checks else (FEW, MANY)
    traced(bench.workshop, device, lambda variables: run(bench.mdhcc, variables, 3))
    early, late = run(bench.mdhcc, {"MDH_DEVICE": device}, few, many)
    _, alone = run(NO_REGION, {"MDH_DEVICE": device}, 1, few)
    peaks = int(early["peak_bytes"]), int(late["peak_bytes"])
    return TimeLoop(device, elements, *peaks, late["seconds"], alone["seconds"])


def measure(bench: Bench, _: str) -> list[TimeLoop]:
    return [measure_case(bench, *case) for case in CASES]


def lines(results: dict[str, list[TimeLoop]]) -> list[str]:
    def cells(loop: TimeLoop) -> list[str]:
        return [
            f"{loop.elements} elements on `{loop.device}`" + (", as a GPU" if loop.device == "opencl" else ""),
            f"{format_bytes(loop.early_bytes)} → {format_bytes(loop.late_bytes)}",
            *(f"grows < {format_bytes(MOST_GROWTH)}", verdict(loop.late_bytes - loop.early_bytes < MOST_GROWTH)),
            *map(format_time, (loop.seconds, loop.seconds_without_region)),
        ]

    return table(
        ("A region of small steps", "Peak memory, 10⁴ → 10⁶ steps", "Goal", "Met", "One step", "With no region"),
        [cells(loop) for loops in results.values() for loop in loops],
    )


PART = Part("Regions", ("region-million-steps",), TimeLoop, measure, lines)
