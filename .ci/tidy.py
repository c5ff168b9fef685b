"""Runs clang-tidy over C++ files for .ci/lint, from the repository's root.

Parsing system headers is most of the work, so files share precompiled headers. Unlike those of the build, these hold
only what each of their users includes anyway: a missing #include is still an error here.
"""

import argparse
import functools
import json
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

# Files are grouped by the first row that they include in full, so the rows that cost most to parse come first.
GROUPS = [
    {"clang/AST/ASTContext.h", "variant"},
    {"clang/AST/ASTContext.h"},
    {"clang/Lex/Preprocessor.h"},
    {"gmock/gmock.h", "nlohmann/json.hpp"},
    {"gmock/gmock.h"},
    {"gtest/gtest.h"},
    {"nlohmann/json.hpp"},
    {"clang/Basic/SourceLocation.h", "algorithm", "functional", "map", "memory"},
    {"filesystem", "functional"},
    {"algorithm", "functional", "memory", "variant"},
    {"functional", "memory"},
    {"memory", "string"},
    {"string"},
]
SMALLEST_GROUP = 4  # Fewer files save less than precompiling costs.

# Flags that only steer code generation. Clang would refuse a header that was precompiled with other ones.
CODE_FLAG = re.compile(r"-O|-fPI[CE]|-fvisibility|-ffp-contract|-f(function|data)-sections")
BUILD_PRECOMPILED_HEADER = re.compile(r' (-Xclang -include(-pch)? -Xclang ("[^"]*|\S*)cmake_pch\S*|-fpch-\S+)')
# Flags that mean nothing to a system header.
PROJECT_FLAG = re.compile(r"-I|-W|-DMDH_|-D\w+_EXPORTS$")
# What a source's run would miss in a header: misc-unused-alias-decls, modernize-deprecated-headers and
# readability-redundant-preprocessor look only at the main file, and NDEBUG removes assertions.
NEEDS_OWN_RUN = re.compile(r"\bnamespace\s+\w+\s*=|#\s*include\s*[<\"]\w+\.h[>\"]|#\s*if|\bassert\(")


@dataclass
class Job:
    file: Path
    flags: list[str] | None  # None for a source that is newer than the database: clang-tidy guesses its flags.
    precompiled: "Precompiled | None" = None


@dataclass
class Precompiled:
    path: Path
    headers: frozenset[str]
    flags: tuple[str, ...]


@functools.cache
def includes(file: Path) -> list[str]:
    """The includes that no macro or condition of the file can affect, each with its opening < or quote."""
    top = re.split(r"^\s*#\s*(?:if|define|undef)", file.read_text(errors="replace"), maxsplit=1, flags=re.MULTILINE)[0]
    return re.findall(r'^#include ([<"][^>"]+)', top, flags=re.MULTILINE)


def system_headers(file: Path) -> frozenset[str]:
    """The system headers that the file names, itself or through the project's headers."""
    found: set[str] = set()
    seen = {file}
    pending = [file]
    while pending:
        for include in includes(pending.pop()):
            path = Path(include[1:])
            if include[0] == "<" and not path.is_file() and not ("runtime/include" / path).is_file():
                found.add(include[1:])
            elif path not in seen and path.is_file():
                seen.add(path)
                pending.append(path)
    return frozenset(found)


def read_database(build: Path) -> dict[Path, list[str]]:
    """The flags of each source, without the build's precompiled headers."""
    database: dict[Path, list[str]] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        if entry["file"].endswith(".cpp"):
            words = shlex.split(BUILD_PRECOMPILED_HEADER.sub("", entry["command"]))
            flags = [word for word in words[1 : words.index("-o")] if not CODE_FLAG.match(word)]
            database.setdefault(Path(entry["file"]).resolve(), flags)
    return database


def write_database(database: dict[Path, list[str]], folder: Path) -> None:
    entries = [
        {"directory": str(Path.cwd()), "file": str(file), "arguments": ["clang++-19", *flags, "-c", str(file)]}
        for file, flags in database.items()
    ]
    (folder / "compile_commands.json").write_text(json.dumps(entries))


def share_headers(jobs: list[Job], folder: Path) -> list[Precompiled]:
    """Gives each group of jobs the system headers that all of them include."""
    by_flags: dict[tuple[str, ...], list[Job]] = defaultdict(list)
    for job in jobs:
        if job.flags is not None:
            by_flags[tuple(flag for flag in job.flags if not PROJECT_FLAG.match(flag))].append(job)
    headers = {job.file: system_headers(job.file) for job in jobs}
    shared: list[Precompiled] = []
    for flags, alike in by_flags.items():
        for row in GROUPS:
            group = [job for job in alike if not job.precompiled and row <= headers[job.file]]
            if len(group) >= SMALLEST_GROUP:
                common = frozenset.intersection(*(headers[job.file] for job in group))
                shared.append(Precompiled(Path(tempfile.mkdtemp(dir=folder)) / "system.pch", common, flags))
                for job in group:
                    job.precompiled = shared[-1]
    return shared


def covered_headers(sources: list[Job]) -> set[Path]:
    """The headers that a source's run both compiles alone, as its first include, and checks in full."""
    covered = set()
    for job in sources:
        header = job.file.with_suffix(".h")
        if (
            includes(job.file)[:1] == [f'"{header}']
            and header.is_file()
            and not NEEDS_OWN_RUN.search(header.read_text(errors="replace"))
            and (not job.precompiled or job.precompiled.headers <= system_headers(header))
        ):
            covered.add(header)
    return covered


def run(command: list[str]) -> bool:
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
    sys.stdout.buffer.write(result.stdout)
    sys.stdout.buffer.flush()
    return result.returncode == 0


def precompile(precompiled: Precompiled) -> bool:
    source = precompiled.path.with_suffix(".h")
    source.write_text("".join(f"#include <{header}>\n" for header in sorted(precompiled.headers)))
    options = ["-fpch-instantiate-templates", "-x", "c++-header"]
    return run(["clang++-19", *precompiled.flags, *options, str(source), "-o", str(precompiled.path)])


def tidy(job: Job, plugin: Path, folder: Path) -> bool:
    command = ["clang-tidy-19", "--quiet", f"--load={plugin}", "--extra-arg=-fno-caret-diagnostics", f"./{job.file}"]
    if job.flags is None:
        return run([*command, "-p", str(folder)])
    precompiled = ["-include-pch", str(job.precompiled.path)] if job.precompiled else []
    return run([*command, "--", "-x", "c++", *job.flags, *precompiled])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--plugin", type=Path, required=True)
    parser.add_argument("--jobs", type=int, required=True)
    parser.add_argument("--sources", type=Path, nargs="*", default=[], help="files that the build compiles")
    parser.add_argument("--unbuilt", type=Path, nargs="*", default=[], help="headers and other files")
    parser.add_argument("--unbuilt-flags", nargs=argparse.REMAINDER, default=[])
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory(prefix="mdh-tidy-") as name, ThreadPoolExecutor(arguments.jobs) as pool:
        folder = Path(name)
        database = read_database(arguments.build) if arguments.sources else {}
        write_database(database, folder)
        sources = [Job(file, database.get(file.resolve())) for file in arguments.sources]
        shared = share_headers(sources, folder)
        covered = covered_headers(sources)
        unbuilt = [Job(file, arguments.unbuilt_flags) for file in arguments.unbuilt if file not in covered]
        shared += share_headers(unbuilt, folder)
        if not all(list(pool.map(precompile, shared))):
            return 1
        return 0 if all(list(pool.map(lambda job: tidy(job, arguments.plugin, folder), sources + unbuilt))) else 1


if __name__ == "__main__":
    sys.exit(main())
