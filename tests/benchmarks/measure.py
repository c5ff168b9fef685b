"""The method: check, pick the peers that may be fastest, then alternate them with our side."""

import json
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from model import BenchmarkError, Entry, Group, Row, Toolchain
from programs import Sample, Workshop

# One run cannot rank peers closer than this, because a machine drifts by up to 25%.
CLOSE = 1.3


@dataclass(frozen=True)
class Effort:
    rounds: int
    seconds: float  # Of calls in each process.
    finalists: int  # The most peers that stay for each goal.


FULL = Effort(rounds=5, seconds=0.2, finalists=2)
QUICK = Effort(rounds=3, seconds=0.1, finalists=1)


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

    def fastest_peer(self, against: Sequence[str] = ()) -> Series:
        series = [series for entry, series in self.peers.items() if is_among(entry, against)]
        return min(series, key=lambda candidate: candidate.best)


def is_among(entry: Entry, toolchains: Sequence[str]) -> bool:
    return not toolchains or entry.toolchain.name in toolchains


def api_of(device: str) -> str:
    return device.partition(":")[0]


def check_trace(trace: str, device: str) -> list[str]:
    """A right result proves nothing about the device: the original loop gives one too. Returns the kernels that ran."""
    calls = [json.loads(line) for line in trace.splitlines()]
    if not calls:
        raise BenchmarkError("the trace is empty, so no nest ran through the runtime")
    for call in calls:
        if call["fallback"] is not None:
            raise BenchmarkError(f"the nest fell back to the original loop: {call['fallback']}")
        if device not in (call["device"], api_of(call["device"])):
            raise BenchmarkError(f"the nest ran on {call['device']}, not on {device}")
    return [kernel for call in calls for kernel in call["kernels"]]


def verify(workshop: Workshop, row: Row, mdhcc: Toolchain, device: str) -> list[str]:
    trace = workshop.scratch / "trace.jsonl"
    trace.write_text("")
    workshop.run(row, row.operation.entry(mdhcc), 0, {"MDH_DEVICE": device, "MDH_TRACE": str(trace)})
    return check_trace(trace.read_text(), device)


def survey_peers(workshop: Workshop, row: Row, seconds: float) -> dict[Entry, float]:
    samples = {entry: workshop.run(row, entry, seconds) for entry in row.operation.peers}
    survey = {entry: sample.best for entry, sample in samples.items() if sample}
    if not survey:
        raise BenchmarkError("every peer declined these sizes")
    return survey


def pick_finalists(row: Row, survey: dict[Entry, float], most: int) -> list[Entry]:
    finalists: list[Entry] = []
    for against in [(), *(goal.against for goal in row.goals)]:
        ranked = sorted((entry for entry in survey if is_among(entry, against)), key=lambda entry: survey[entry])
        finalists += [entry for entry in ranked[:most] if survey[entry] <= CLOSE * survey[ranked[0]]]
    return list(dict.fromkeys(finalists))


def measure(
    workshop: Workshop, group: Group, row: Row, mdhcc: Toolchain, devices: Sequence[str], effort: Effort
) -> Measurement:
    for device in devices:
        verify(workshop, row, mdhcc, device)
    survey = survey_peers(workshop, row, effort.seconds / 2)
    peers = {entry: Series(entry.name, []) for entry in pick_finalists(row, survey, effort.finalists)}
    ours = {device: Series(f"our {device}", []) for device in devices}

    turns: list[tuple[Series, Entry, dict[str, str]]] = [(series, entry, {}) for entry, series in peers.items()]
    turns += [(series, row.operation.entry(mdhcc), {"MDH_DEVICE": device}) for device, series in ours.items()]
    for _ in range(effort.rounds):
        for series, entry, variables in turns:
            sample = workshop.run(row, entry, effort.seconds, variables)
            if sample is None:
                raise BenchmarkError(f"{series.name} declined sizes that it had served before")
            series.samples.append(sample)
    return Measurement(group, row, survey, peers, ours)
