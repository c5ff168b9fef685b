"""Products of seeded random sizes, each against the libraries' best entry point for that size."""

import json
import math
import random
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from measure import Bench, Part, closest, traced
from model import BenchmarkError, Entry, Operation
from programs import Workshop, execute
from rows_products import GEMM, GEMV
from tables import format_sizes, format_time, table, verdict

ROWS = {"sizes-gemm": (GEMM, 1000), "sizes-gemv": (GEMV, 200)}
LONGEST = 2048  # As in sweep.c.
LEAST_RATIO = 0.9
SLACK_SECONDS = 150e-9
LEAST_SHARE = 0.95

# The sides take turns after this many sizes, before the machine has drifted far.
SIZES_PER_PROCESS = 200
# A size gets this share of the time that a row gets in one process.
SHARE_OF_EFFORT = 1 / 32
WORST_LISTED = 12

Sizes = tuple[int, ...]


@dataclass(frozen=True)
class Duel:
    """The seconds of both sides in each round."""

    sizes: Sequence[int]
    peer: str
    ours: list[float]
    theirs: list[float]

    @property
    def ratio(self) -> float:
        return statistics.median(theirs / ours for ours, theirs in zip(self.ours, self.theirs, strict=True))

    @property
    def credited_ratio(self) -> float:
        """At least the goal, where we lose by no more than the slack."""
        loss = statistics.median(ours - theirs for ours, theirs in zip(self.ours, self.theirs, strict=True))
        return max(self.ratio, LEAST_RATIO) if loss <= SLACK_SECONDS else self.ratio


def draw_sizes(operation: Operation, count: int) -> list[Sizes]:
    """Each extent is log-uniform in 1..LONGEST. A shorter list is the start of a longer one."""
    generator = random.Random(operation.name)
    return [tuple(int((LONGEST + 1) ** generator.random()) for _ in operation.sizes.split()) for _ in range(count)]


def sweep(
    workshop: Workshop,
    operation: Operation,
    entry: Entry,
    sizes: Sequence[Sizes],
    seconds: float,
    variables: dict[str, str] | None = None,
) -> dict[Sizes, float]:
    """Checks and times each size in one process. Those that the entry declines are left out."""
    program, number = workshop.program(operation, entry, "sweep.c")
    output = execute([program, number, seconds, *(",".join(map(str, each)) for each in sizes)], variables)
    times = map(json.loads, (output or "").split())
    return {each: time for each, time in zip(sizes, times, strict=True) if time is not None}


def measure_sizes(bench: Bench, operation: Operation, sizes: Sequence[Sizes]) -> list[Duel]:
    workshop, ours = bench.workshop, operation.entry(bench.mdhcc)
    seconds = bench.effort.seconds * SHARE_OF_EFFORT
    traced(workshop, "cpu", lambda variables: sweep(workshop, operation, ours, sizes, 0, variables))
    surveys = {entry: sweep(workshop, operation, entry, sizes, seconds / 2) for entry in operation.peers}

    times: dict[Entry, dict[Sizes, list[float]]] = {ours: {each: [] for each in sizes}}
    for each in sizes:
        survey = {entry: served[each] for entry, served in surveys.items() if each in served}
        if not survey:
            raise BenchmarkError(f"every peer declined {format_sizes(each)}")
        for entry in closest(survey, bench.effort.finalists):
            times.setdefault(entry, {})[each] = []

    generator = random.Random(0)
    for _ in range(bench.effort.rounds):
        for entry, samples in times.items():
            shuffled = generator.sample(list(samples), len(samples))  # No size always meets a pool that sleeps.
            for each, time in sweep(workshop, operation, entry, shuffled, seconds, {"MDH_DEVICE": "cpu"}).items():
                samples[each].append(time)

    def duel(each: Sizes) -> Duel:
        peers = [entry for entry in times if entry != ours and each in times[entry]]
        best = min(peers, key=lambda entry: statistics.median(times[entry][each]))
        return Duel(each, best.name, times[ours][each], times[best][each])

    return [duel(each) for each in sizes]


def measure(bench: Bench, row: str) -> list[Duel]:
    operation, count = ROWS[row]
    sizes = draw_sizes(operation, min(count, bench.size_count or count))
    starts = range(0, len(sizes), SIZES_PER_PROCESS)
    return [duel for at in starts for duel in measure_sizes(bench, operation, sizes[at : at + SIZES_PER_PROCESS])]


def deciding_ratio(duels: Sequence[Duel]) -> float:
    """What the share LEAST_SHARE of the sizes reach."""
    return sorted((duel.credited_ratio for duel in duels), reverse=True)[math.ceil(LEAST_SHARE * len(duels)) - 1]


def summary(row: str, duels: Sequence[Duel]) -> list[str]:
    share = statistics.mean(duel.credited_ratio >= LEAST_RATIO for duel in duels)
    ratios = [duel.ratio for duel in duels]
    figures = (f"{function(ratios):.2f}" for function in (min, statistics.median, statistics.geometric_mean))
    return [row, str(len(duels)), *figures, f"{share:.1%}", f"≥ {LEAST_SHARE:.0%}", verdict(share >= LEAST_SHARE)]


def worst(row: str, duels: Sequence[Duel]) -> list[list[str]]:
    missed = sorted((duel for duel in duels if duel.credited_ratio < LEAST_RATIO), key=lambda duel: duel.ratio)
    return [
        [
            *(f"{row} {format_sizes(duel.sizes)}", format_time(statistics.median(duel.ours))),
            *(duel.peer, format_time(statistics.median(duel.theirs)), f"{duel.ratio:.2f}"),
        ]
        for duel in missed[:WORST_LISTED]
    ]


def lines(results: dict[str, list[Duel]]) -> list[str]:
    criterion = f"≥ {LEAST_RATIO}, or within {format_time(SLACK_SECONDS)}"
    return [
        *table(
            ("Row", "Sizes", "Least ratio", "Median", "Mean", criterion, "Goal", "Met"),
            [summary(row, duels) for row, duels in results.items()],
        ),
        *table(
            ("Worst sizes", "Time", "Peer", "Peer's time", "Ratio"),
            [cells for row, duels in results.items() for cells in worst(row, duels)],
        ),
    ]


PART = Part("Any size", tuple(ROWS), Duel, measure, lines)
