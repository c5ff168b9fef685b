"""What became of the nests and their calls, and whether that is enough to mean something."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from nests import Nest, file_of


@dataclass(frozen=True)
class Fault:
    nest: Nest
    what: str
    detail: str


@dataclass(frozen=True)
class Share:
    name: str
    part: int
    whole: int
    lowest: float
    highest: float

    @property
    def holds(self) -> bool:
        """The upper bound gives way by two standard deviations, which matters only in a short run."""
        if self.whole == 0:
            return False
        chance = 2 * math.sqrt(self.highest * (1 - self.highest) / self.whole)
        return self.lowest <= self.part / self.whole <= self.highest + chance

    def __str__(self) -> str:
        verdict = "" if self.holds else f"  FAILED: expected {self.lowest:.1%} to {self.highest:.1%}"
        return f"{self.name:52} {self.part:6} of {self.whole:6} {self.part / max(self.whole, 1):6.1%}{verdict}"


def without_names(message: str) -> str:
    return re.sub(r"\d+", "N", re.sub(r"(?<!\w)'[^']*'", "_", message.split(";")[0]))


def publish_fault(folder: Path | None, seed: int, message: str, text: str) -> None:
    print(f"FAULT in seed {seed}: {message}", flush=True)
    if folder:
        (folder / f"{seed}.c").write_text(text)
    else:
        print(text, flush=True)


class Tally:
    def __init__(self, folder: Path | None) -> None:
        self.folder = folder
        self.faults: list[Fault] = []
        self.counts: Counter[str] = Counter()
        self.devices: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self.parallel_nests: defaultdict[str, set[int]] = defaultdict(set)
        self.features: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self.surprises: defaultdict[str, set[int]] = defaultdict(set)

    def _count_nest(self, nest: Nest, outcome: str) -> None:
        self.counts.update([outcome, "nests", *(["legal", f"legal {outcome}"] if nest.legal else [])])
        for feature in nest.features:
            self.features[feature][outcome] += 1

    def refuse(self, nest: Nest, message: str) -> None:
        self._count_nest(nest, "refused")
        if nest.legal:
            self.surprises[f"refused: {without_names(message)}"].add(nest.seed)

    def accept(self, nests: Sequence[Nest], calls: int, void_calls: int) -> None:
        for nest in nests:
            self._count_nest(nest, "accepted")
        self.counts.update({"calls": calls, "void": void_calls})

    def count_call(self, device: str, nest: Nest, number: int, fallback: str | None, shared: bool) -> None:
        outcome, harmless = "fell back" if fallback else "parallel", number in nest.harmless_calls
        self.devices[device].update(["calls", outcome, *(["harmless", f"harmless {outcome}"] if harmless else [])])
        if not fallback:
            self.devices[device]["shared"] += shared
            self.parallel_nests[device].add(nest.seed)
        elif harmless:
            self.surprises[f"fell back: {without_names(fallback)}"].add(nest.seed)

    def fail(self, fault: Fault) -> None:
        self.faults.append(fault)
        publish_fault(self.folder, fault.nest.seed, f"{fault.what}: {fault.detail}", file_of([fault.nest])[0])

    def shares(self, devices: Sequence[str]) -> list[Share]:
        counts = self.counts
        shares = [
            Share("nests refused", counts["refused"], counts["nests"], 0.1, 0.45),
            Share("nests drawn as legal that were refused", counts["legal refused"], counts["legal"], 0, 0.15),
            Share("calls left out, as they overflow or may round", counts["void"], counts["calls"], 0, 0.15),
        ]
        for device in devices:
            calls = self.devices[device]
            is_sample = calls["calls"] < counts["calls"] - counts["void"]
            fewest, most = (0, 0.7) if is_sample else (0.02, 0.3)
            shares += [
                Share(f"{device}: calls that ran as kernels", calls["parallel"], calls["calls"], 1 - most, 1),
                Share(f"{device}: calls that fell back", calls["fell back"], calls["calls"], fewest, most),
                Share(
                    f"{device}: harmless calls that fell back", calls["harmless fell back"], calls["harmless"], 0, 0.03
                ),
            ]
        return shares

    def report(self, devices: Sequence[str], details: bool) -> bool:
        """True if the run has passed."""
        if details:
            for feature, counts in sorted(self.features.items()):
                print(f"{feature:28} {counts['accepted']:6} accepted {counts['refused']:6} refused")
            for surprise, seeds in sorted(self.surprises.items()):
                print(f"{len(seeds):4} legal nests {surprise} (seeds {', '.join(map(str, sorted(seeds)[:4]))})")
        shares = self.shares(devices)
        print(*shares, sep="\n")
        for device in devices:
            print(f"{device}: {len(self.parallel_nests[device])} nests ran as kernels", end="")
            print(f"; other threads worked in {self.devices[device]['shared']} calls" if device == "cpu" else "")
        print(f"{len(self.faults)} faults", *sorted({fault.nest.seed for fault in self.faults}), flush=True)
        return not self.faults and all(share.holds for share in shares)
