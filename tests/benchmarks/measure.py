"""The method: check, pick the peers that may be fastest, then alternate them with our side."""

import json
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from model import BenchmarkError, Entry, Group, Row, Toolchain
from programs import Sample, Workshop
from roofline import Roofs, measure_roofs

# One run cannot rank peers closer than this, because a machine drifts by up to 25%.
CLOSE = 1.3


@dataclass(frozen=True)
class Effort:
    rounds: int
    seconds: float  # Of calls in each process.
    finalists: int  # The most peers that stay for each goal.


FULL = Effort(rounds=5, seconds=0.2, finalists=2)
QUICK = Effort(rounds=3, seconds=0.1, finalists=1)
UNTIMED = Effort(rounds=1, seconds=0, finalists=1)


@dataclass(frozen=True)
class Bench:
    """What every row is measured with."""

    workshop: Workshop
    mdhcc: Toolchain
    effort: Effort
    size_count: int | None = None  # The most sizes of "Any size".

    @property
    def only_checks(self) -> bool:
        return self.effort == UNTIMED


Record = TypeVar("Record")


@dataclass(frozen=True)
class Part(Generic[Record]):
    """Rows with a method and tables of their own, on `cpu`. A record is a dataclass whose fields suit JSON."""

    name: str
    rows: tuple[str, ...]
    record: type[Record]
    measure: Callable[[Bench, str], list[Record]]
    lines: Callable[[dict[str, list[Record]]], list[str]]


@dataclass(frozen=True)
class Series:
    """One sample from each round."""

    name: str
    samples: list[Sample]

    @property
    def best(self) -> float:
        return statistics.median(sample.best for sample in self.samples)

    @property
    def first(self) -> float:
        return statistics.median(sample.first for sample in self.samples)

    @property
    def extra_bytes(self) -> int:
        return max(sample.extra_bytes for sample in self.samples)

    def ratio_to(self, peer: "Series") -> float:
        return statistics.median(
            theirs.best / ours.best for ours, theirs in zip(self.samples, peer.samples, strict=True)
        )


@dataclass(frozen=True)
class Measurement:
    group: Group
    row: Row
    survey: dict[Entry, float]
    peers: dict[Entry, Series]
    devices: dict[str, Series]
    roofs: Roofs

    def ratio(self, device: str) -> float:
        return self.devices[device].ratio_to(self.fastest_peer())

    def fastest_peer(self, against: Sequence[str] = ()) -> Series:
        series = [series for entry, series in self.peers.items() if is_among(entry, against)]
        return min(series, key=lambda candidate: candidate.best)


def is_among(entry: Entry, toolchains: Sequence[str]) -> bool:
    return not toolchains or entry.toolchain.name in toolchains


def api_of(device: str) -> str:
    return device.partition(":")[0]


def check_trace(trace: str, device: str) -> list[str]:
    """A right result proves nothing about the device: the original loop gives one too. Returns the kernels that ran."""
    calls = [call for call in map(json.loads, trace.splitlines()) if call["nests"]]  # The others are regions' copies.
    if not calls:
        raise BenchmarkError("the trace is empty, so no nest ran through the runtime")
    for call in calls:
        if call["fallback"] is not None:
            raise BenchmarkError(f"the nest fell back to the original loop: {call['fallback']}")
        if device not in (call["device"], api_of(call["device"])):
            raise BenchmarkError(f"the nest ran on {call['device']}, not on {device}")
    return [kernel for call in calls for kernel in call["kernels"]]


def traced(workshop: Workshop, device: str, run: Callable[[dict[str, str]], object]) -> list[str]:
    """Calls `run` with the variables for a traced process, and checks the trace. "auto" must choose `cpu`."""
    trace = workshop.scratch / "trace.jsonl"
    trace.write_text("")
    run({"MDH_DEVICE": device, "MDH_TRACE": str(trace)})
    return check_trace(trace.read_text(), "cpu" if device == "auto" else device)


def verify(workshop: Workshop, row: Row, mdhcc: Toolchain, device: str) -> list[str]:
    return traced(workshop, device, lambda variables: workshop.run(row, row.operation.entry(mdhcc), 0, variables))


def survey_peers(workshop: Workshop, row: Row, seconds: float) -> dict[Entry, float]:
    samples = {entry: workshop.run(row, entry, seconds) for entry in row.operation.peers}
    survey = {entry: sample.best for entry, sample in samples.items() if sample}
    if not survey:
        raise BenchmarkError("every peer declined these sizes")
    return survey


def closest(survey: dict[Entry, float], most: int) -> list[Entry]:
    ranked = sorted(survey, key=lambda entry: survey[entry])
    return [entry for entry in ranked[:most] if survey[entry] <= CLOSE * survey[ranked[0]]]


def pick_finalists(row: Row, survey: dict[Entry, float], most: int) -> list[Entry]:
    finalists: list[Entry] = []
    for against in [(), *(goal.against for goal in row.goals)]:
        finalists += closest({entry: time for entry, time in survey.items() if is_among(entry, against)}, most)
    return list(dict.fromkeys(finalists))


def alternate(bench: Bench, turns: Sequence[tuple[str, Row, Entry, dict[str, str]]]) -> list[Series]:
    """A turn is the name of its series, what to run, and its variables."""
    all_series = [Series(name, []) for name, *_ in turns]
    for _ in range(bench.effort.rounds):
        for series, (_name, row, entry, variables) in zip(all_series, turns, strict=True):
            sample = bench.workshop.run(row, entry, bench.effort.seconds, variables)
            if sample is None:
                raise BenchmarkError(f"{series.name} declined sizes that it had served before")
            series.samples.append(sample)
    return all_series


def measure(bench: Bench, group: Group, row: Row, devices: Sequence[str]) -> Measurement:
    for device in devices:
        verify(bench.workshop, row, bench.mdhcc, device)
    survey = survey_peers(bench.workshop, row, 0.75 * bench.effort.seconds)
    finalists = pick_finalists(row, survey, bench.effort.finalists)

    turns = [(entry.name, row, entry, dict[str, str]()) for entry in finalists]
    turns += [(f"our {device}", row, row.operation.entry(bench.mdhcc), {"MDH_DEVICE": device}) for device in devices]
    # Twice, since a disturbance would lower the roofs and flatter us.
    roofs = measure_roofs(bench.workshop, row, bench.effort.seconds / 3)
    series = alternate(bench, turns)
    roofs = roofs.raised_to(measure_roofs(bench.workshop, row, bench.effort.seconds / 3))
    peers = dict(zip(finalists, series[: len(finalists)], strict=True))
    ours = dict(zip(devices, series[len(finalists) :], strict=True))
    return Measurement(group, row, survey, peers, ours, roofs)
