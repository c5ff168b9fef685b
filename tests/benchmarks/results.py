"""Everything that a run measured, and its JSON. Several files add up to one set of results."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import any_size
import many_steps
import ranks
import scaling
import tiny
from comparisons import compare, group_means
from measure import Measurement, Part, Series
from model import BenchmarkError, Entry, Toolchain
from programs import Sample
from roofline import Roofs
from rows import GROUPS

PARTS: tuple[Part[Any], ...] = (any_size.PART, many_steps.PART, ranks.PART, tiny.PART, scaling.GROWTH, scaling.HUGE)
ROWS = {row.name: (group, row) for group in GROUPS for row in group.rows}
PART_OF = {name: part for part in PARTS for name in part.rows}


@dataclass
class Results:
    """By the names of the rows."""

    machine: dict[str, str]
    rows: dict[str, Measurement] = field(default_factory=dict)
    records: dict[str, list[Any]] = field(default_factory=dict)

    @property
    def measurements(self) -> list[Measurement]:
        return [self.rows[name] for name in ROWS if name in self.rows]

    def records_of(self, part: Part[Any]) -> dict[str, list[Any]]:
        return {name: self.records[name] for name in part.rows if name in self.records}


def row_as_json(each: Measurement) -> dict[str, object]:
    return {
        "row": each.row.name,
        "group": each.group.name,
        "sizes": each.row.sizes,
        "roofs": asdict(each.roofs),
        "survey": {entry.name: seconds for entry, seconds in each.survey.items()},
        "devices": {device: asdict(series) for device, series in each.devices.items()},
        "peers": [asdict(series) for series in each.peers.values()],
        "comparisons": [
            {"device": pair.device, "peer": pair.peer.name, "ratio": pair.ratio, "goals": pair.goals}
            for pair in compare(each)
        ],
    }


def row_from_json(data: dict[str, Any]) -> Measurement:
    def entry(name: str) -> Entry:
        """Only the name matters now, and this machine may lack the peer."""
        toolchain, _, detail = name.partition(" ")
        return Entry(Toolchain(toolchain, "", ()), detail, "", "")

    def series(fields: dict[str, Any]) -> Series:
        return Series(fields["name"], [Sample(**sample) for sample in fields["samples"]])

    group, row = ROWS[data["row"]]
    if tuple(data["sizes"]) != row.sizes:
        raise ValueError(f"{row.name} has other sizes")
    return Measurement(
        group,
        row,
        survey={entry(name): seconds for name, seconds in data["survey"].items()},
        peers={entry(peer["name"]): series(peer) for peer in data["peers"]},
        devices={device: series(ours) for device, ours in data["devices"].items()},
        roofs=Roofs(**data["roofs"]),
    )


def save(results: Results, path: Path) -> None:
    means = group_means(results.measurements)
    data = {
        "machine": results.machine,
        "rows": [row_as_json(each) for each in results.measurements],
        "means": [{"group": group.name, "ratio": mean, "goal": goal} for group, mean, goal in means],
        "parts": {name: [asdict(record) for record in records] for name, records in results.records.items()},
    }
    path.write_text(json.dumps(data, indent=1) + "\n")


def load(paths: Sequence[Path]) -> Results:
    """A row of a later file replaces that of an earlier one. Facts in which the runs differ are all listed."""
    results, facts = Results({}), dict[str, list[str]]()
    for path in paths:
        try:
            data = json.loads(path.read_text())
            for name, value in data["machine"].items():
                facts.setdefault(name, []).append(value)
            results.rows |= {row["row"]: row_from_json(row) for row in data["rows"]}
            for name, records in data["parts"].items():
                results.records[name] = [PART_OF[name].record(**record) for record in records]
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise BenchmarkError(f"{path} is not what --json writes today ({error!r}); measure it again") from error
    results.machine = {name: " / ".join(dict.fromkeys(values)) for name, values in facts.items()}
    return results
