"""Builds one program for each side of an operation, and runs it."""

import hashlib
import json
import os
import shlex
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from model import BenchmarkError, Entry, Operation, Row, Toolchain
from toolchains import HARNESS, LIBRARY_SOURCES, MDHCC, PLAIN_LOOP

HERE = Path(__file__).resolve().parent
DECLINED = 77  # As in driver.h.
LONGEST_SECONDS = 600

# These would hold a peer back, or make our side do more than the call.
HIDDEN_VARIABLES = (
    *("OPENBLAS_", "GOTO_", "OMP_", "GOMP_", "KMP_", "DNNL_", "ONEDNN_", "LIBXSMM_", "MKL_"),
    *("MDH_DEVICE", "MDH_THREADS", "MDH_TRACE", "MDH_VERIFY", "MDH_WEIGHTS"),
)


def environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith(HIDDEN_VARIABLES)}


def execute(
    command: Sequence[object], variables: dict[str, str] | None = None, timeout: float | None = LONGEST_SECONDS
) -> str | None:
    """The command's output, or None if it declined."""
    words = [str(word) for word in command]
    try:
        process = subprocess.run(
            words, env=environment() | (variables or {}), capture_output=True, text=True, timeout=timeout
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise BenchmarkError(f"{shlex.join(words)}: {error}") from error
    if process.returncode == DECLINED:
        return None
    if process.returncode != 0:
        raise BenchmarkError(f"{process.stderr.strip()}\n(status {process.returncode} from {shlex.join(words)})")
    return process.stdout


def calls_in_c(operation: Operation, entries: Sequence[Entry]) -> str:
    """The two functions that driver.h leaves open."""
    sizes = [f"  const int {name} = sizes[{i}];" for i, name in enumerate(operation.sizes.split())]
    lines = [f'#include "{header}"' for header in ("driver.h", "kernels/kernels.h", "peers/peers.h")]
    lines += ["int describeArrays(const int* sizes, Array* arrays) {", *sizes]
    for i, array in enumerate(operation.arrays):
        count = " * ".join(["(size_t)1", *(f"({extent})" for extent in array.extents.split())])
        kinds = f"{array.is_result:d}, {array.is_offsets:d}, {array.is_definite:d}"
        fields = f'"{array.name}", {array.element.upper()}, {count}, {kinds}'
        lines += [f"  arrays[{i}] = (Array){{{fields}, {', '.join(array.bounds)}}};"]
    lines += [f"  return {len(operation.arrays)};", "}"]
    lines += ["void callEntry(int entry, const int* sizes, void* const* data) {", *sizes]
    lines += [f"  void* {array.name} = data[{i}];" for i, array in enumerate(operation.arrays)]
    lines += [f"  if (entry == {i}) {entry.call};" for i, entry in enumerate(entries)]
    return "\n".join([*lines, "}", ""])


@dataclass(frozen=True)
class Sample:
    """The seconds of one process's first call, and of its best; and by how much the first raised its peak of memory."""

    first: float
    best: float
    extra_bytes: int = 0


class Workshop:
    """Builds on demand, in `scratch`. Expected results and the objects of other compilers than ours stay in `cache`."""

    def __init__(self, scratch: Path, cache: Path, mdhcc: str = MDHCC) -> None:
        self.scratch = scratch
        self.cache = cache
        self.mdhcc = mdhcc
        self.objects: dict[tuple[Toolchain, Path], Path] = {}
        self.standalones: dict[tuple[str, Toolchain], Path] = {}
        self.programs: dict[tuple[str, Toolchain, str, str], Path] = {}

    def compiler_of(self, toolchain: Toolchain) -> str:
        return self.mdhcc if toolchain.compiler == MDHCC else toolchain.compiler

    def compile(self, source: Path, toolchain: Toolchain = HARNESS) -> Path:
        if (toolchain, source) not in self.objects:
            command = [self.compiler_of(toolchain), *toolchain.flags, "-I", str(HERE), str(source)]
            output = kept = self.scratch / f"{source.stem}-{len(self.objects)}.o"
            if command[0] != self.mdhcc:
                # The predefined macros tell the compiler's version, and what -march=native means here.
                kept = self.cached("object.o", toolchain, execute([*command, "-E", "-P", "-dD"]))
            if not kept.exists():
                execute([*command, "-c", "-o", output])
                output.replace(kept)
            self.objects[toolchain, source] = kept
        return self.objects[toolchain, source]

    def cached(self, name: str, *inputs: object) -> Path:
        return self.cache / f"{hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]}-{name}"

    def link(self, toolchain: Toolchain, source: str, others: Sequence[Path] = ()) -> Path:
        objects = [*others, self.compile(HERE / source, toolchain)]
        output = Path(tempfile.mkdtemp(dir=self.scratch)) / Path(source).stem
        execute([self.compiler_of(toolchain), *toolchain.flags, *objects, *toolchain.libraries, "-lm", "-o", output])
        return output

    def standalone(self, source: str, toolchain: Toolchain) -> Path:
        """A program with a main function of its own."""
        if (source, toolchain) not in self.standalones:
            self.standalones[source, toolchain] = self.link(toolchain, source)
        return self.standalones[source, toolchain]

    def program(self, operation: Operation, entry: Entry, main: str = "driver.c") -> tuple[Path, int]:
        """The program that holds the entry, and the entry's number in it."""
        entries = [peer for peer in operation.peers if (peer.toolchain, peer.source) == (entry.toolchain, entry.source)]
        entries = entries or [entry]
        key = (operation.name, entry.toolchain, entry.source, main)
        if key not in self.programs:
            text = calls_in_c(operation, entries)
            calls = self.scratch / self.cached("calls.c", text).name
            calls.write_text(text)
            others = [self.compile(source) for source in (HERE / main, HERE / "arrays.c", calls)]
            others += [self.compile(HERE / helper, entry.toolchain) for helper in entry.helpers]
            self.programs[key] = self.link(entry.toolchain, entry.source, others)
        return self.programs[key], entries.index(entry)

    def expected_results(self, row: Row) -> Path:
        entry = row.reference or row.operation.entry(PLAIN_LOOP)
        names = ("arrays.c", "kernels/formulas.h", "kernels/records.h", entry.source)
        inputs = [(HERE / name).read_text() for name in names]
        path = self.cached(f"{row.name}.bin", inputs, calls_in_c(row.operation, [entry]), row.sizes, entry.toolchain)
        if not path.exists():
            program, number = self.program(row.operation, entry)
            partial = self.scratch / path.name
            execute([program, "record", partial, number, *row.sizes])
            partial.replace(path)
        return path

    def command(self, row: Row, entry: Entry, seconds: float) -> list[object]:
        """With no `seconds`, the program makes only the call that it checks."""
        program, number = self.program(row.operation, entry)
        tolerance = row.operation.tolerance, row.operation.outliers
        return [program, "time", self.expected_results(row), number, *tolerance, seconds, *row.sizes]

    def run(self, row: Row, entry: Entry, seconds: float, variables: dict[str, str] | None = None) -> Sample | None:
        """Checks the result and then times calls for `seconds`, in a new process. None if the entry declines."""
        output = execute(self.command(row, entry, seconds), dict(entry.toolchain.variables) | (variables or {}))
        return None if output is None else Sample(**json.loads(output))

    def describe_library(self, library: Toolchain) -> str:
        main = self.compile(HERE / "peers/describe.c")
        program = self.link(library, LIBRARY_SOURCES[library], [main])
        return (execute([program]) or "").strip()
