"""`run --tune`: tunes a row from two starts, and times both results against the untuned program."""

import shutil
import statistics
import tempfile
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from measure import Series, verify
from model import BenchmarkError, Entry, Row, Toolchain
from programs import LONGEST_SECONDS, Workshop, execute
from tables import format_time, table_line, verdict

DEFAULT_SECONDS = 60
DEFAULT_ROWS = ("gemm-16x1000x2048", "conv-1x58x64-64x3", "ccsdt-gdab-efgc")
FROM_PLAIN_GOAL = 0.9

COLUMNS = (
    *("Row", "Device", "Untuned", "Tuned", "Speed-up", "Noise", "From plain", "Peer", "Peer's time"),
    *("No slower", f"From plain ≥ {FROM_PLAIN_GOAL}"),
)


@dataclass(frozen=True)
class Timing:
    """Rounds go on until there are `rounds` of them and `total_seconds` have passed."""

    rounds: int
    total_seconds: float
    seconds: float  # Of calls in each process.


FULL = Timing(rounds=5, total_seconds=12, seconds=0.15)
QUICK = Timing(rounds=3, total_seconds=0, seconds=0.1)


@dataclass(frozen=True)
class Settings:
    mdhcc: Toolchain
    tuner: Path
    seconds: float
    timing: Timing
    keep: Path | None


@dataclass(frozen=True)
class Outcome:
    row: Row
    device: str
    untuned: Series
    untuned_again: Series
    tuned: Series
    from_plain: Series
    peer: Series
    tuned_kernels: list[str]
    from_plain_kernels: list[str]

    @property
    def default_won(self) -> bool:
        return not any_is_tuned(self.tuned_kernels)

    @property
    def speed_up(self) -> float:
        return self.tuned.ratio_to(self.untuned)

    @property
    def from_plain_ratio(self) -> float:
        return self.from_plain.ratio_to(self.untuned)

    @property
    def noise(self) -> float:
        """The median share by which one program differs from itself. Signs are dropped first, or they would cancel."""
        pairs = zip(self.untuned.samples, self.untuned_again.samples, strict=True)
        return statistics.median(1 - min(one.best, other.best) / max(one.best, other.best) for one, other in pairs)

    @property
    def is_no_slower(self) -> bool:
        return self.speed_up >= 1 - self.noise

    @property
    def recovers_from_plain(self) -> bool:
        return self.from_plain_ratio >= FROM_PLAIN_GOAL


def any_is_tuned(kernels: Sequence[str]) -> bool:
    return any("_tuned" in kernel for kernel in kernels)


def require_tuned(kernels: Sequence[str]) -> None:
    """The default kernels would meet the goal of the plain start without any search."""
    if not any_is_tuned(kernels):
        raise BenchmarkError(f"the program tuned from the plain start ran no tuned kernel, only {', '.join(kernels)}")


def tune(workshop: Workshop, row: Row, device: str, settings: Settings, from_plain: bool) -> Toolchain:
    """Returns mdhcc with the new tuning file."""
    folder = Path(tempfile.mkdtemp(dir=workshop.scratch))  # The tuner would resume from a log that it found.
    name = f"{row.name}-{device.replace(':', '')}-{'plain' if from_plain else 'default'}"
    file = folder / f"{name}.json"
    command: list[object] = [settings.tuner, "--time", f"{settings.seconds:g}", "-o", file]
    command += ["--start", "plain"] if from_plain else []
    command += ["--report", folder / f"{name}.html"] if settings.keep else []
    command += ["--", *workshop.command(row, row.operation.entry(settings.mdhcc), 0)]
    try:
        table = execute(command, {"MDH_DEVICE": device}, settings.seconds + LONGEST_SECONDS)
        (folder / f"{name}.txt").write_text(table or "")
    finally:
        if settings.keep:
            for each in folder.iterdir():
                shutil.copy(each, settings.keep)
    if not file.exists():
        raise BenchmarkError(f"{settings.tuner} wrote no tuning file")
    return replace(settings.mdhcc, flags=(*settings.mdhcc.flags, f"--tuning={file}"))


def alternate(workshop: Workshop, row: Row, device: str, sides: dict[str, Entry], timing: Timing) -> list[Series]:
    all_series = [Series(name, []) for name in sides]
    end = time.monotonic() + timing.total_seconds
    rounds = 0
    while rounds < timing.rounds or time.monotonic() < end:
        first = rounds % len(all_series)  # So that no side gains from its place in the round.
        for series in all_series[first:] + all_series[:first]:
            sample = workshop.run(row, sides[series.name], timing.seconds, {"MDH_DEVICE": device})
            if sample is None:
                raise BenchmarkError(f"{series.name} declined sizes that it had served before")
            series.samples.append(sample)
        rounds += 1
    return all_series


def measure(workshop: Workshop, row: Row, device: str, peer: Entry, settings: Settings) -> Outcome:
    verify(workshop, row, settings.mdhcc, device)
    tuned = tune(workshop, row, device, settings, from_plain=False)
    tuned_kernels = verify(workshop, row, tuned, device)
    from_plain = tune(workshop, row, device, settings, from_plain=True)
    from_plain_kernels = verify(workshop, row, from_plain, device)
    require_tuned(from_plain_kernels)

    builds = {"untuned": settings.mdhcc, "tuned": tuned, "untuned again": settings.mdhcc, "from plain": from_plain}
    sides = {name: row.operation.entry(build) for name, build in builds.items()} | {peer.name: peer}
    series = {each.name: each for each in alternate(workshop, row, device, sides, settings.timing)}
    return Outcome(
        row,
        device,
        untuned=series["untuned"],
        untuned_again=series["untuned again"],
        tuned=series["tuned"],
        from_plain=series["from plain"],
        peer=series[peer.name],
        tuned_kernels=tuned_kernels,
        from_plain_kernels=from_plain_kernels,
    )


def describe_method(settings: Settings) -> str:
    return (
        f"{settings.seconds:g} s of tuning from each start; median of at least {settings.timing.rounds} alternating "
        f"rounds; best call in {settings.timing.seconds} s per process"
    )


def outcome_line(outcome: Outcome) -> str:
    return table_line(
        [
            *(outcome.row.name, outcome.device, format_time(outcome.untuned.best)),
            format_time(outcome.tuned.best) + (" (default won)" if outcome.default_won else ""),
            *(f"{outcome.speed_up:.2f}", f"{outcome.noise:.1%}", f"{outcome.from_plain_ratio:.2f}"),
            *(outcome.peer.name, format_time(outcome.peer.best)),
            *map(verdict, (outcome.is_no_slower, outcome.recovers_from_plain)),
        ]
    )


def as_json(machine: dict[str, str], outcomes: Sequence[Outcome]) -> dict[str, object]:
    tunings = [
        {
            "row": each.row.name,
            "sizes": each.row.sizes,
            "device": each.device,
            "series": [asdict(s) for s in (each.untuned, each.untuned_again, each.tuned, each.from_plain, each.peer)],
            "kernels": {"tuned": each.tuned_kernels, "from plain": each.from_plain_kernels},
            "default_won": each.default_won,
            "speed_up": each.speed_up,
            "noise": each.noise,
            "from_plain_ratio": each.from_plain_ratio,
            "is_no_slower": each.is_no_slower,
            "recovers_from_plain": each.recovers_from_plain,
        }
        for each in outcomes
    ]
    return {"machine": machine, "tunings": tunings}
