"""Builds a file of nests with mdhcc and with gcc, runs both, and finds the nests at fault."""

import bisect
import json
import os
import re
import signal
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from calls import CALL_COUNT
from nests import Nest, file_of
from tally import Fault, Tally

HERE = Path(__file__).resolve().parent
FLAGS = ["-std=gnu11", "-w", "-ffp-contract=off", "-fsigned-char", f"-I{HERE}"]
TRAPS = ["-fsanitize=undefined,float-cast-overflow", "-fno-sanitize=alignment,null,pointer-overflow"]
SECONDS_PER_COMMAND = 900
DEVICES = {
    "cpu": {"MDH_DEVICE": "cpu", "MDH_THREADS": "2"},
    "baseline": {"MDH_DEVICE": "cpu", "MDH_THREADS": "3", "MDH_ISA": "baseline"},
    "opencl": {"MDH_DEVICE": "opencl"},
    "gpu": {"MDH_DEVICE": "opencl", "MDH_AS_GPU": "1"},
    "cuda": {"MDH_DEVICE": "cuda"},
    "list": {"MDH_DEVICE": "cuda:0,cpu,cuda:1"},
    "mpi": {"MDH_DEVICE": "mpi", "UCX_TLS": "self,sm"},
}
SPLITTING = ("list", "mpi")
MPIEXEC = ("mpiexec.mpich", "-launcher", "fork", "-hosts", "127.0.0.1", "-iface", "lo", "-n", "4")
MESSAGE = re.compile(r"^(?:(.*?):(\d+):\d+: )?(?:\S+: )?(error|fatal error|note): (.*)$", re.MULTILINE)

Call = tuple[int, int]  # The nest's position in its file, and the call's number.


class HarnessError(Exception):
    """The generator or the machine is at fault, not the compiler."""


@dataclass(frozen=True)
class Settings:
    mdhcc: Path
    gcc: str
    flags: Sequence[str]
    devices: Mapping[str, int]  # With the number n, a device runs each n-th accepted nest of a file.


@dataclass(frozen=True)
class Outcome:
    status: int
    output: str
    errors: str

    def describe(self) -> str:
        how = f"status {self.status}" if self.status >= 0 else signal.Signals(-self.status).name
        return f"{how}: {self.errors.strip()[:1500]}"


def execute(command: Sequence[str | Path], text: str = "", variables: Mapping[str, str] | None = None) -> Outcome:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("MDH_")}
    with subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=environment | dict(variables or {}),
        errors="replace",
    ) as process:
        try:
            output, errors = process.communicate(text, SECONDS_PER_COMMAND)
        except subprocess.TimeoutExpired:
            process.kill()
            output, errors = process.communicate()[0], f"no end after {SECONDS_PER_COMMAND} s"
    return Outcome(process.returncode, output, errors)


def must_succeed(command: Sequence[str | Path], text: str = "") -> str:
    outcome = execute(command, text)
    if outcome.status != 0:
        raise HarnessError(f"{' '.join(map(str, command))} failed with {outcome.describe()}")
    return outcome.output


def device_command(settings: Settings, device: str) -> list[Path | str]:
    """What goes before a program."""
    if device == "mpi":
        return [*MPIEXEC]
    return [settings.mdhcc.with_name("mdh-cuda-emulator"), "--devices", "2"] if device in ("cuda", "list") else []


def listed(calls: Sequence[Call]) -> str:
    return "".join(f"{position} {number}\n" for position, number in calls)


class Checker:
    def __init__(self, settings: Settings, folder: Path, tally: Tally) -> None:
        self.settings, self.tally = settings, tally
        self.source, self.driver, self.trace = folder / "nests.c", folder / "driver.o", folder / "trace"
        self.subject, self.reference, self.cache = folder / "subject", folder / "reference", folder / "cache"
        must_succeed([settings.gcc, *FLAGS, "-O2", "-c", HERE / "driver.c", "-o", self.driver])

    def check(self, nests: Sequence[Nest]) -> None:
        self._write(nests)
        must_succeed([self.settings.gcc, *FLAGS, "-fsyntax-only", self.source])  # So each error is a refusal.
        self._build_and_run(self._accepted(nests))

    def _write(self, nests: Sequence[Nest]) -> list[int]:
        text, starts = file_of(nests)
        self.source.write_text(text)
        return starts

    def _mdhcc(self, *arguments: str | Path) -> Outcome:
        quiet = ["-ferror-limit=0", "-fno-caret-diagnostics", "-fno-crash-diagnostics"]
        return execute([self.settings.mdhcc, *FLAGS, *quiet, *self.settings.flags, self.source, *arguments])

    def _accepted(self, nests: Sequence[Nest]) -> list[Nest]:
        starts = self._write(nests)
        outcome = self._mdhcc("-fsyntax-only")
        refusals = self._refusals(outcome, nests, starts)
        if refusals is not None:
            for position, message in refusals.items():
                self.tally.refuse(nests[position], message)
            return [nest for position, nest in enumerate(nests) if position not in refusals]
        if len(nests) == 1:
            self.tally.fail(Fault(nests[0], "neither accepted nor refused with a location", outcome.describe()))
            return []
        return self._accepted(nests[: len(nests) // 2]) + self._accepted(nests[len(nests) // 2 :])

    def _refusals(self, outcome: Outcome, nests: Sequence[Nest], starts: Sequence[int]) -> dict[int, str] | None:
        """None unless each error lies in a nest, or in a called function with a note that lies in a nest."""
        refusals: dict[int, str] = {}
        homeless = ""
        for path, line, level, message in MESSAGE.findall(outcome.errors):
            if level != "note" and (homeless or not path or "internal error" in message):
                return None
            homeless = homeless if level == "note" else message
            position = bisect.bisect(starts, int(line or 0)) - 1
            inside = path == str(self.source) and position >= 0 and int(line) - starts[position] in nests[position].loop
            if homeless and inside:
                refusals.setdefault(position, homeless)
                homeless = ""
        return refusals if not homeless and outcome.status == (1 if refusals else 0) else None

    def _build_and_run(self, nests: Sequence[Nest]) -> None:
        if not nests:
            return
        self._write(nests)
        outcome = self._mdhcc(self.driver, "-o", self.subject, "-lm")
        if outcome.status == 0:
            self._run(nests)
        elif len(nests) == 1:
            self.tally.fail(Fault(nests[0], "accepted, but not compiled", outcome.describe()))
        else:
            self._build_and_run(nests[: len(nests) // 2])
            self._build_and_run(nests[len(nests) // 2 :])

    def _run(self, nests: Sequence[Nest]) -> None:
        flags = [*FLAGS, *TRAPS, "-fsanitize-undefined-trap-on-error", "-DREFERENCE"]
        must_succeed([self.settings.gcc, *flags, self.source, self.driver, "-o", self.reference, "-lm"])
        calls = [(position, number) for position in range(len(nests)) for number in range(CALL_COUNT)]
        lines = must_succeed([self.reference, "reference"], listed(calls)).splitlines()
        expected = {call: line.split()[1:] for call, line in zip(calls, lines, strict=True)}
        calls = [call for call in calls if expected[call] != ["void"]]
        self.tally.accept(nests, len(expected), len(expected) - len(calls))
        for device, period in self.settings.devices.items():
            pending = [call for call in calls if call[0] % period == 0]
            while pending:
                pending = self._run_on(device, nests, pending, expected)

    def _launch(self, device: str, calls: Sequence[Call], *arguments: str) -> Outcome:
        self.trace.write_text("")
        cache = {"MDH_CACHE_BYTES": "0", "POCL_CACHE_DIR": str(self.cache)}
        variables = DEVICES[device] | cache | {"MDH_TRACE": str(self.trace)}
        return execute([*device_command(self.settings, device), self.subject, *arguments], listed(calls), variables)

    def _run_on(
        self, device: str, nests: Sequence[Nest], calls: Sequence[Call], expected: Mapping[Call, list[str]]
    ) -> list[Call]:
        """Gives the calls that are still to be made after a crash."""
        outcome = self._launch(device, calls)
        results = [line.split() for line in outcome.output.split("\n")[:-1]]
        traces = [json.loads(line) for line in self.trace.read_text().splitlines()]
        if len(traces) < len(results):
            raise HarnessError(f"{len(results)} calls left only {len(traces)} lines of trace on {device}")
        wrong: dict[int, Call] = {}
        for call, (threads, *result), trace in zip(calls, results, traces, strict=False):
            is_named = device in SPLITTING or trace["device"].startswith(DEVICES[device]["MDH_DEVICE"])
            reason = trace["fallback"] or (None if is_named else "none")
            self.tally.count_call(device, nests[call[0]], call[1], reason, threads == "shared")
            if result != expected[call]:
                wrong.setdefault(call[0], call)
        for position, call in wrong.items():
            self.tally.fail(
                Fault(nests[position], f"wrong on {device} in call {call[1]}", self._difference(device, call))
            )
        if outcome.status == 0 and len(results) == len(calls):
            return []
        position, number = calls[min(len(results), len(calls) - 1)]
        self.tally.fail(Fault(nests[position], f"stopped on {device} in call {number}", outcome.describe()))
        return [call for call in calls if call[0] > position]

    def _difference(self, device: str, call: Call) -> str:
        expected = must_succeed([self.reference, "reference", "dump"], listed([call])).split()[1:]
        found = self._launch(device, [call], "dump").output.split()[1:]
        pairs = [
            f"{ours}, not {right.split('=')[1]}" for right, ours in zip(expected, found, strict=False) if right != ours
        ]
        return f"{len(pairs)} values differ: {'; '.join(pairs[:4])}" if pairs else "it was right when repeated"
