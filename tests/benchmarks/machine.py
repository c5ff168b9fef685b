"""What a reader needs to know about the machine and the peers."""

import os
from pathlib import Path

from programs import Workshop, environment, execute
from toolchains import LIBRARY_SOURCES


def describe_machine(workshop: Workshop, mdhcc: str) -> dict[str, str]:
    def first_line(*command: str) -> str:
        return (execute(command) or "").partition("\n")[0]

    fields = [line.partition(":") for line in Path("/proc/cpuinfo").read_text().splitlines()]
    cpu = {name.strip(): value.strip() for name, _, value in fields}
    model = ", ".join(f"{name} {cpu[name]}" for name in ("cpu family", "model") if name in cpu)
    settings = [f"{name}={value}" for name, value in environment().items() if name.startswith(("MDH_", "POCL_"))]
    facts = {
        "Processor": f"{cpu.get('model name', os.uname().machine)} ({model}), {len(os.sched_getaffinity(0))} threads",
        "Load before the run": f"{os.getloadavg()[0]:.2f}",
        "mdhcc": first_line(mdhcc, "--version"),
        "gcc": first_line("gcc", "--version"),
        "Polly": first_line("clang-19", "--version"),
        "Libraries": "; ".join(workshop.describe_library(library) for library in LIBRARY_SOURCES),
        "Environment": " ".join(settings),
    }
    lister = Path(mdhcc).with_name("mdh-devices")
    if lister.exists():
        facts["Devices"] = "; ".join(" ".join(line.split()) for line in (execute([lister]) or "").splitlines())
    return {name: value for name, value in facts.items() if value}
