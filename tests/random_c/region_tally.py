"""What the traces of regions show, and whether that is enough to mean something."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from region_model import Manner
from regions import BALLAST_BYTES, Region, file_of_regions
from tally import Share, publish_fault, without_names

SCALAR_BYTES = 64  # What one line of a trace may copy besides arrays: results, and scalars that a pointer leads to.
WITH_OWN_MEMORY, WITH_TILES = ("gpu", "cuda"), ("cpu", "baseline")


@dataclass(frozen=True)
class Fault:
    region: Region
    device: str  # Empty if the compiler failed.
    kind: str
    detail: str


@dataclass(frozen=True)
class TraceLine:
    nests: int
    fallback: str | None
    is_tiled: bool
    copied: Mapping[str, int]

    @staticmethod
    def of(fields: Mapping[str, Any]) -> "TraceLine":
        copied = {way: fields[f"bytes_{way}_device"] for way in ("to", "from")}
        return TraceLine(len(fields["nests"]), fields["fallback"], fields.get("tiled", False), copied)


def broken_promise(region: Region, call: int, trace: Sequence[TraceLine]) -> str:
    """An array that the host leaves alone crosses at most once each way, unless a call falls back."""
    if any(line.fallback for line in trace):
        return ""
    for way in ("to", "from"):
        copies = [line.copied[way] for line in trace]
        if region.has_ballast and (crossings := sum(size // BALLAST_BYTES for size in copies)) > 1:
            return f"the ballast was copied {way} the device {crossings} times"
        if region.manner is Manner.QUIET and sum(copies) > region.array_bytes(call) + SCALAR_BYTES * len(trace):
            return f"{sum(copies)} bytes were copied {way} the device, but the arrays have {region.array_bytes(call)}"
    return ""


class RegionTally:
    def __init__(self, folder: Path | None) -> None:
        self.folder = folder
        self.faults: list[Fault] = []
        self.features: Counter[str] = Counter()
        self.fallbacks: Counter[str] = Counter()
        self.devices: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def count_call(self, device: str, region: Region, number: int, trace: Sequence[TraceLine]) -> None:
        counts = self.devices[device]
        counts["regions"] += number == 0
        counts["promises"] += number == 0 and (region.has_ballast or region.manner is Manner.QUIET)
        for line in trace:
            counts["nests"] += line.nests
            counts["fused"] += line.nests if line.nests > 1 else 0
            counts["tiled"] += line.nests if line.is_tiled else 0
            counts["resident"] += line.nests if not line.fallback and line.copied["to"] <= SCALAR_BYTES else 0
            if line.fallback:
                counts["fell back"] += 1
                self.fallbacks[without_names(line.fallback)] += 1

    def fail(self, fault: Fault) -> None:
        self.faults.append(fault)
        what = f"{fault.kind} on {fault.device}" if fault.device else fault.kind
        publish_fault(self.folder, fault.region.seed, f"{what}: {fault.detail}", file_of_regions([fault.region]))

    def shares(self, device: str) -> list[Share]:
        bounds = [("fell back", "fell back", 0, 0.15), ("fused", "ran fused", 0.05, 1)]
        bounds += [("resident", "found their arrays there", 0.4, 1)] if device in WITH_OWN_MEMORY else []
        bounds += [("tiled", "ran in tiles", 0.05, 1)] if device in WITH_TILES else []
        counts = self.devices[device]
        return [
            Share(f"{device}: nests that {words}", counts[key], counts["nests"], lowest, highest)
            for key, words, lowest, highest in bounds
        ]

    def report(self, devices: Sequence[str], details: bool) -> bool:
        """True if the run has passed."""
        if details:
            print(*(f"{feature:28} {count:6} regions" for feature, count in sorted(self.features.items())), sep="\n")
            print(*(f"{count:6} fell back: {reason}" for reason, count in self.fallbacks.most_common()), sep="\n")
        shares = [share for device in devices for share in self.shares(device)]
        print(*shares, sep="\n")
        for device in devices:
            counts = self.devices[device]
            bounded = f", {counts['promises']} of them with a bound on copies" if device in WITH_OWN_MEMORY else ""
            print(f"{device}: {counts['regions']} regions ran{bounded}")
        print(f"{len(self.faults)} faults", *sorted(fault.region.seed for fault in self.faults), flush=True)
        return not self.faults and all(share.holds for share in shares)
