"""check_page.py BUILD PAGE: runs the commands and examples of one page of the manual, and follows its links.

A comment in the line before a block says what to do with it; docs/contributing.md lists them. The blocks of a page run
in one folder, which starts as a copy of Inputs/ with `build`, `examples` and `tests` in it.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BLOCK = re.compile(r"^(?:<!-- ([a-z ]+?)(?:: ([^\n]*))? -->\n)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# The same commands, but quick.
STAND_INS = {
    "mdhcc": 'case "$*" in *--emit*) ;; *) set -- "$@" --kernel-opt=0 ;; esac',
    "mdh-tune": 'case "$1" in --log) ;; *) set -- --trials 1 --quiet "$@" ;; esac',
}


def anchors_of(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page: Path) -> Iterator[str]:
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text()))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            yield f"the link to {path}#{anchor} leads nowhere"


class Folder:
    def __init__(self, path: Path, build: Path) -> None:
        self.path, self.output = path, ""
        shutil.copytree(HERE / "Inputs", path, dirs_exist_ok=True)
        shutil.copytree(ROOT / "examples", path / "examples")
        (path / "tests").symlink_to(ROOT / "tests")
        (path / "build/bin").mkdir(parents=True)
        for name in ("lib", "cmake_install.cmake", "CPackConfig.cmake"):
            (path / "build" / name).symlink_to(build / name)
        for program in (build / "bin").iterdir():
            stand_in = path / "build/bin" / program.name
            stand_in.write_text(f'#!/bin/sh\n{STAND_INS.get(program.name, "")}\nexec "$BUILT/{program.name}" "$@"\n')
            stand_in.chmod(0o755)
        self.variables = {name: value for name, value in os.environ.items() if not name.startswith("MDH_")}
        self.variables |= {"BUILT": str(build / "bin"), "HOME": str(path), "CMAKE_GENERATOR": "Ninja"}
        self.variables["POCL_WORK_GROUP_SPECIALIZATION"] = "0"
        self.variables["PATH"] = f"{path}/build/bin:{os.environ['PATH']}"

    def run(self, script: str, *, may_fail: bool = False) -> str:
        result = subprocess.run(
            ["bash", "-e", "-o", "pipefail", "-c", script],
            cwd=self.path,
            env=self.variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        self.output = result.stdout
        return "" if (result.returncode != 0) == may_fail else f"status {result.returncode}:\n{self.output[-3000:]}"

    def lacks(self, lines: str) -> str:
        for line in lines.splitlines():
            if not re.search(".*".join(map(re.escape, line.strip().split("…"))), self.output):
                return f"no line '{line}' in:\n{self.output[-3000:]}"
        return ""

    def check(self, mark: str, value: str, language: str, text: str) -> str:
        """Returns what is wrong with the block."""
        if mark == "save":
            (self.path / value).parent.mkdir(exist_ok=True)
            with (self.path / value).open("a") as file:
                file.write(text)
            return ""
        if mark == "in":
            (self.path / "fragment.c").write_text(f'#include "fragments.h"\nvoid f({value}) {{\n{text}}}\n')
            return self.run("mdhcc -Wall -Werror -c fragment.c")
        if mark == "part of":
            self.output = (self.path / value).read_text()
            return self.lacks(text)
        if mark == "output":
            return (self.run(f"{value} || true") if value else "") or self.lacks(text)
        if mark == "not run" and value:
            return ""
        if language == "json":
            json.loads(text)
            return ""
        if language == "sh" and mark == "shortened":
            return self.run(re.sub(r"\s*(#.*)?\n", lambda _: f" {value}\n", text))
        if language == "sh" and mark in ("", "fails", "then"):
            return self.run(text + (value if mark == "then" else ""), may_fail=mark == "fails")
        return "no comment says how to test it" if language or mark else ""


def main() -> int:
    build, page = (Path(argument).resolve() for argument in sys.argv[1:])
    text = page.read_text()
    faults = [f"{page}: {fault}" for fault in broken_links(page)]
    with tempfile.TemporaryDirectory(prefix="mdh-manual-") as path:
        folder = Folder(Path(path), build)
        for block in BLOCK.finditer(text):
            if fault := folder.check(*block.groups("")):
                line = text.count("\n", 0, block.start()) + 1
                faults.append(f"{page}:{line}: {fault}")
    print(*faults, f"{len(faults)} faults", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
