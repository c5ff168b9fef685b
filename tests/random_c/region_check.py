"""Builds a file of regions with mdhcc and with gcc, runs both, and finds and reduces the regions at fault."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path

from check import (
    DEVICES,
    FLAGS,
    HERE,
    SPLITTING,
    HarnessError,
    Outcome,
    Settings,
    device_command,
    execute,
    must_succeed,
)
from region_tally import Fault, RegionTally, TraceLine, broken_promise
from regions import Region, file_of_regions

# Small enough for the drawn arrays to run in tiles.
TILES = {"cpu": {"MDH_TILE_BYTES": "128"}, "baseline": {"MDH_TILE_BYTES": "64"}}
# These halve the time that PoCL needs for a new kernel. The drawn nests cover its optimiser.
QUICK_POCL = {"POCL_WORK_GROUP_SPECIALIZATION": "0", "POCL_EXTRA_BUILD_FLAGS": "-cl-opt-disable"}
ALIASING = "-fno-strict-aliasing"
SANITIZER = "-fsanitize=address"

Calls = dict[tuple[int, int], list[str]]  # By seed and number.


def lines_by_call(text: str) -> Calls:
    parts = re.split(r"^call (\d+) (\d+)\n", text, flags=re.MULTILINE)[1:]
    return {(int(parts[at]), int(parts[at + 1])): parts[at + 2].splitlines() for at in range(0, len(parts), 3)}


def difference(found: Sequence[str], expected: Sequence[str]) -> str:
    pairs = [f"'{ours}', not '{right}'" for ours, right in zip_longest(found, expected) if ours != right]
    return "; ".join(pairs[:3])


class RegionChecker:
    def __init__(self, settings: Settings, folder: Path, tally: RegionTally, reduces: bool) -> None:
        self.settings, self.tally, self.reduces, self.folder = settings, tally, reduces, folder
        self.source, self.driver, self.trace = folder / "regions.c", folder / "driver.o", folder / "trace"
        self.subject, self.reference = folder / "subject", folder / "reference"
        must_succeed([settings.gcc, *FLAGS, "-O2", "-c", HERE / "region_driver.c", "-o", self.driver])

    def check(self, regions: Sequence[Region]) -> None:
        devices = list(self.settings.devices)
        faults = list(self._faults(regions, devices, self.tally))
        for fault in {fault.region.seed: fault for fault in reversed(faults)}.values():
            self.tally.fail(self._reduced(fault) if self.reduces else fault)

    def _reduced(self, fault: Fault) -> Fault:
        """Leaves out each statement that the fault can do without."""
        omitted = set[int]()
        for number in range(fault.region.statement_count):
            smaller = fault.region.without(omitted | {number})
            if file_of_regions([smaller]) == file_of_regions([fault.region]):
                continue
            for remaining in self._faults([smaller], [fault.device] if fault.device else [], RegionTally(None)):
                if remaining.kind == fault.kind:
                    fault = remaining
                    omitted.add(number)
        return fault

    def _faults(self, regions: Sequence[Region], devices: Sequence[str], tally: RegionTally) -> Iterator[Fault]:
        self.source.write_text(file_of_regions(regions))
        inputs: list[str | Path] = [*FLAGS, ALIASING, self.source, self.driver]
        built = execute([self.settings.mdhcc, *inputs, *self.settings.flags, "-o", self.subject])
        if built.status != 0 and len(regions) > 1:
            yield from self._faults(regions[: len(regions) // 2], devices, tally)
            yield from self._faults(regions[len(regions) // 2 :], devices, tally)
            return
        must_succeed([self.settings.gcc, *inputs, SANITIZER, "-o", self.reference])
        if built.status != 0:
            yield Fault(regions[0], "", "not compiled", built.describe())
            return
        reference = execute([self.reference], variables={"ASAN_OPTIONS": "detect_leaks=0"})  # Early exits skip `free`.
        if reference.status != 0:
            raise HarnessError(f"gcc's program failed with {reference.describe()}")
        for region in regions:
            tally.features.update(region.features)
        for device in devices:
            yield from self._run_on(device, regions, lines_by_call(reference.output), tally)

    def _launch(self, device: str, first: int, period: int) -> Outcome:
        self.trace.write_text("")
        caches = {"MDH_CACHE_DIR": str(self.folder / "mdh"), "POCL_CACHE_DIR": str(self.folder / "pocl")}
        variables = DEVICES[device] | TILES.get(device, {}) | QUICK_POCL | caches | {"MDH_TRACE": str(self.trace)}
        return execute([*device_command(self.settings, device), self.subject, str(first), str(period)], "", variables)

    def _run_on(self, device: str, regions: Sequence[Region], expected: Calls, tally: RegionTally) -> Iterator[Fault]:
        positions = {region.seed: position for position, region in enumerate(regions)}
        first, period = 0, self.settings.devices[device]
        while first < len(regions):
            outcome = self._launch(device, first, period)
            outputs, traces = lines_by_call(outcome.output), lines_by_call(self.trace.read_text())
            if not outputs:
                raise HarnessError(f"no region began on {device}: {outcome.describe()}")
            first = len(regions)
            if outcome.status != 0:
                (seed, number), _ = outputs.popitem()
                yield Fault(regions[positions[seed]], device, "stopped", f"call {number}: {outcome.describe()}")
                first = positions[seed] + period
            for (seed, number), output in outputs.items():
                region = regions[positions[seed]]
                trace = [TraceLine.of(json.loads(line)) for line in traces[seed, number]]
                tally.count_call(device, region, number, trace)
                if wrong := difference(output, expected[seed, number]):
                    yield Fault(region, device, "wrong", f"call {number}: {wrong}")
                elif device not in SPLITTING and (broken := broken_promise(region, number, trace)):
                    yield Fault(region, device, "too many copies", f"call {number}: {broken}")
