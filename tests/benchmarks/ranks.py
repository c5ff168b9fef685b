"""MDH_DEVICE=mpi on one machine: its speed, its bytes against the model, and that model's projection."""

import json
import statistics
from collections.abc import Callable
from dataclasses import astuple, dataclass

import cluster_model
from cluster_model import Traffic
from measure import Bench, Part
from model import BenchmarkError
from programs import execute
from tables import format_time, table, verdict
from toolchains import NO_REGION

MPIEXEC = ("mpiexec.mpich", "-launcher", "fork", "-hosts", "127.0.0.1", "-iface", "lo")
ONE_THREAD = {"MDH_DEVICE": "mpi", "MDH_THREADS": "1", "UCX_TLS": "self,sm"}
GEMM, JACOBI, BYTES = "ranks-gemm-2048", "ranks-jacobi-4096", "ranks-bytes"
GOALS = {
    GEMM: ("GEMM 2048³", "one rank", 1.6),
    JACOBI: ("200 Jacobi steps on 4096² in a region", "`cpu` with two threads and no region", 0.8),
}
NODES = (2, 4, 16, 64)


@dataclass(frozen=True)
class Finding:
    """For `BYTES`, `ours` and `other` are the measured and the modelled traffic; otherwise each round's seconds."""

    name: str
    ranks: int
    ours: list[float]
    other: list[float]


def run(bench: Bench, ranks: int, *arguments: object, variables: dict[str, str] | None = None) -> float:
    program = bench.workshop.standalone("ranks.c", bench.mdhcc)
    return float(execute([*MPIEXEC, "-n", ranks, program, *arguments], ONE_THREAD | (variables or {})) or "nan")


def traced(bench: Bench, ranks: int, *arguments: object) -> list[dict[str, float]]:
    trace = bench.workshop.scratch / "trace.jsonl"
    trace.write_text("")
    run(bench, ranks, *arguments, variables={"MDH_TRACE": str(trace)})
    lines = [json.loads(line) for line in trace.read_text().splitlines()]
    if not lines or any(line["device"] != "mpi" for line in lines):
        raise BenchmarkError(f"'{arguments[0]}' did not run on {ranks} ranks")
    return lines


def alternate(bench: Bench, name: str, ours: Callable[[], float], other: Callable[[], float]) -> list[Finding]:
    pairs = [(ours(), other()) for _ in range(2 * bench.effort.rounds - 1)]
    return [Finding(name, 2, [pair[0] for pair in pairs], [pair[1] for pair in pairs])]


def compared(name: str, ranks: int, line: dict[str, float], expected: Traffic) -> Finding:
    found = [line[key] for key in ("bytes_to_device", "bytes_from_device", "bytes_between_ranks")]
    if found != list(astuple(expected)):
        raise BenchmarkError(f"{name} on {ranks} ranks moved {found}, but the model says {expected}")
    return Finding(name, ranks, found, list(astuple(expected)))


def measure_bytes(bench: Bench) -> list[Finding]:
    product, grid, counts = (160, 130, (5,)) if bench.only_checks else (2048, 4096, (2, 3, 8))
    found = []
    for ranks in counts:
        line = traced(bench, ranks, "gemm", product, 0)[0]
        found.append(compared(f"GEMM {product}³", ranks, line, cluster_model.gemm_traffic(product, ranks)))
    for ranks in counts:
        line = traced(bench, ranks, "jacobi", grid, 4, 0)[3]
        found.append(compared(f"A Jacobi step on {grid}²", ranks, line, cluster_model.jacobi_step_traffic(grid, ranks)))
    return found


def measure(bench: Bench, name: str) -> list[Finding]:
    if name == BYTES:
        return measure_bytes(bench)
    if name == GEMM:
        product = ("gemm", 37 if bench.only_checks else 2048, 5 * bench.effort.seconds)
        traced(bench, 2, *product[:2], 0)
        return alternate(bench, name, lambda: run(bench, 2, *product), lambda: run(bench, 1, *product))
    steps = ("jacobi", 37 if bench.only_checks else 4096, 200, 2)
    traced(bench, 2, *steps[:2], 2, 0)
    peer = [bench.workshop.standalone("ranks.c", NO_REGION), *steps]
    found = alternate(
        bench,
        name,
        lambda: run(bench, 2, *steps),
        lambda: float(execute(peer, {"MDH_DEVICE": "cpu", "MDH_THREADS": "2"}) or "nan"),
    )
    return [*found, Finding("planning", 2, [run(bench, 2, "jacobi", 34, 1000, 5) / 1000 / 2], [])]


def speed_cells(finding: Finding) -> list[str]:
    what, against, goal = GOALS[finding.name]
    ratio = statistics.median(other / ours for ours, other in zip(finding.ours, finding.other, strict=True))
    times = (format_time(statistics.median(seconds)) for seconds in (finding.ours, finding.other))
    return [what, against, *times, f"{ratio:.2f}", f"{goal:g}", verdict(ratio >= goal)]


def projection(seconds_per_rank: float) -> list[str]:
    def cells(name: str, seconds: Callable[[int], float]) -> list[str]:
        return [name, format_time(seconds(1)), *(f"{seconds(1) / seconds(nodes):.1f}×" for nodes in NODES)]  # noqa: RUF001

    def product(n: int) -> list[str]:
        return cells(f"GEMM {n}³", lambda nodes: cluster_model.gemm_seconds(n, nodes))

    def grid(n: int, steps: int) -> list[str]:
        name = f"{steps} Jacobi steps on {n}²"
        return cells(name, lambda nodes: cluster_model.jacobi_seconds(n, nodes, steps, seconds_per_rank))

    title = f"Projection, with {format_time(seconds_per_rank)} of planning for each rank and step"
    rows = [product(2048), product(65536), grid(4096, 200), grid(65536, 200), grid(65536, 20000)]
    return table((title, "1 node", *(f"{nodes} nodes" for nodes in NODES)), rows)


def lines(results: dict[str, list[Finding]]) -> list[str]:
    findings = [finding for row in results.values() for finding in row]
    speeds = [speed_cells(finding) for finding in findings if finding.name in GOALS]
    traffic = [
        [
            finding.name,
            str(finding.ranks),
            *(f"{int(count):,}" for count in finding.ours),
            verdict(finding.ours == finding.other),
        ]
        for finding in results.get(BYTES, [])
    ]
    return [
        *table(("Two ranks of one thread", "Against", "Time", "Its time", "Ratio", "Goal", "Met"), speeds),
        *table(("Bytes", "Ranks", "From rank 0", "To rank 0", "Between others", "As the model"), traffic),
        *(line for finding in findings if finding.name == "planning" for line in projection(finding.ours[0])),
    ]


PART = Part("Ranks", (GEMM, JACOBI, BYTES), Finding, measure, lines)
