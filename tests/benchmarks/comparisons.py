"""Sets measurements against their goals."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from measure import Measurement, Series, api_of
from model import Group
from rows import OPENCL_SHARE, OPENCL_SHARE_FROM_SECONDS


@dataclass(frozen=True)
class Comparison:
    device: str
    ours: Series
    peer: Series
    goals: list[float]

    @property
    def ratio(self) -> float:
        return self.ours.ratio_to(self.peer)


def compare(measurement: Measurement) -> list[Comparison]:
    """For each device, one comparison with the fastest peer, and one with each other peer that a goal names."""
    comparisons: list[Comparison] = []
    cpu = measurement.devices.get("cpu")
    for device, ours in measurement.devices.items():
        fastest = measurement.fastest_peer()
        by_peer = {fastest.name: Comparison(device, ours, fastest, [])}
        for goal in measurement.group.goals_of(measurement.row):
            if goal.device == api_of(device):
                peer = measurement.fastest_peer(goal.against)
                by_peer.setdefault(peer.name, Comparison(device, ours, peer, [])).goals.append(goal.ratio)
        comparisons += by_peer.values()
        if api_of(device) == "opencl" and cpu and cpu.best > OPENCL_SHARE_FROM_SECONDS:
            comparisons.append(Comparison(device, ours, cpu, [OPENCL_SHARE]))
    return comparisons


def goal_against_fastest(measurement: Measurement) -> float:
    """The highest goal on `cpu` that the fastest peer is subject to."""
    return max(next(each for each in compare(measurement) if each.device == "cpu").goals)


def group_means(measurements: Sequence[Measurement]) -> list[tuple[Group, float, float]]:
    """The geometric mean on `cpu` and its goal, for each group that has such a goal and was measured in full."""
    means = []
    for group in dict.fromkeys(measurement.group for measurement in measurements):
        members = [each for each in measurements if each.group == group and "cpu" in each.devices]
        if group.mean is not None and len(members) == len(group.rows):
            ratios = [member.ratio("cpu") for member in members]
            means.append((group, statistics.geometric_mean(ratios), group.mean))
    return means
