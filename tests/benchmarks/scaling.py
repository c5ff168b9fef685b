"""The time per operation and the extra memory at ten times the work, and an array of over 2^31 elements."""

import json
import statistics
from dataclasses import dataclass, replace

from measure import Bench, Part, alternate, traced, verify
from model import Operation, Row
from programs import execute
from rows import most_extra_bytes
from rows_maps import JACOBI, SOFTMAX
from rows_operators import HISTOGRAM_BYTES, PREFIX_SUM
from rows_products import GEMM, GEMV
from rows_tensors import convolution_row
from tables import format_bytes, format_time, table, verdict

MOST_SLOWDOWN = 1.3
HUGE_SIDE = 46400


def pair(operation: Operation, smaller: tuple[int, ...], larger: tuple[int, ...]) -> tuple[Row, Row]:
    return Row(f"{operation.name}-smaller", operation, smaller), Row(f"{operation.name}-larger", operation, larger)


def checked_by_library(rows: tuple[Row, Row]) -> tuple[Row, Row]:
    return rows[0], replace(rows[1], reference=rows[1].operation.peers[0])


# But for the products, which reuse what they load, even the smaller size has 128 MiB: more than the caches.
PAIRS = {
    "scaling-gemm": checked_by_library(pair(GEMM, (2048,) * 3, (4412,) * 3)),
    "scaling-convolution": checked_by_library(
        (convolution_row(16, 58, 64, 64, 3), convolution_row(160, 58, 64, 64, 3))
    ),
    "scaling-gemv": pair(GEMV, (5800,) * 2, (18341,) * 2),
    "scaling-jacobi": pair(JACOBI, (256,) * 3, (552,) * 3),
    "scaling-softmax": pair(SOFTMAX, (4096,) * 2, (12953,) * 2),
    "scaling-prefix-sum": pair(PREFIX_SUM, (2**24,), (10 * 2**24,)),
    "scaling-histogram": pair(HISTOGRAM_BYTES, (2**27,), (10 * 2**27,)),
}


@dataclass(frozen=True)
class Step:
    """One of the two sizes, and its seconds in each round."""

    points: int
    array_bytes: int
    extra_bytes: int
    seconds: list[float]


def slowdown(smaller: Step, larger: Step) -> float:
    growth = statistics.median(long / short for short, long in zip(smaller.seconds, larger.seconds, strict=True))
    return growth * smaller.points / larger.points


def measure_growth(bench: Bench, name: str) -> list[Step]:
    rows = [row.shrunk() if bench.only_checks else row for row in PAIRS[name]]
    for row in rows:
        verify(bench.workshop, row, bench.mdhcc, "cpu")
    turns = [(row.name, row, row.operation.entry(bench.mdhcc), {"MDH_DEVICE": "cpu"}) for row in rows]
    return [
        Step(row.points(), row.array_bytes(), series.extra_bytes, [sample.best for sample in series.samples])
        for row, series in zip(rows, alternate(bench, turns), strict=True)
    ]


def growth_lines(results: dict[str, list[Step]]) -> list[str]:
    def cells(name: str, smaller: Step, larger: Step) -> list[str]:
        steps, slower, limit = (smaller, larger), slowdown(smaller, larger), most_extra_bytes(larger.array_bytes)
        return [
            name,
            " → ".join(format_bytes(step.array_bytes) for step in steps),
            " → ".join(format_time(statistics.median(step.seconds)) for step in steps),
            *(f"{slower:.2f}", f"≤ {MOST_SLOWDOWN}", verdict(slower <= MOST_SLOWDOWN)),
            " → ".join(format_bytes(step.extra_bytes) for step in steps),
            *(f"< {format_bytes(limit)}", verdict(larger.extra_bytes < limit)),
        ]

    return table(
        ("Ten times the work", "Arrays", "Time", "Time per operation", "Goal", "Met", "Extra memory", "Goal", "Met"),
        [cells(name, *steps) for name, steps in results.items()],
    )


@dataclass(frozen=True)
class Pass:
    """One checked call over the huge array."""

    nest: str
    seconds: float
    elements: int


def measure_huge(bench: Bench, _: str) -> list[Pass]:
    side = 301 if bench.only_checks else HUGE_SIDE
    command = [bench.workshop.standalone("huge_array.c", bench.mdhcc), side]
    outputs: list[str] = []
    traced(bench.workshop, "cpu", lambda variables: outputs.append(execute(command, variables) or ""))
    return [Pass(**json.loads(line), elements=side**2) for line in outputs[0].splitlines()]


def huge_lines(results: dict[str, list[Pass]]) -> list[str]:
    return table(
        ("Over 2³¹ elements", "Bytes", "Time", "Speed"),
        [
            [
                each.nest,
                f"{each.elements:,}",
                format_time(each.seconds),
                f"{each.elements / each.seconds / 1e9:.1f} GB/s",
            ]
            for passes in results.values()
            for each in passes
        ],
    )


GROWTH = Part("Scaling", tuple(PAIRS), Step, measure_growth, growth_lines)
HUGE = Part("Scaling", ("huge-array",), Pass, measure_huge, huge_lines)
