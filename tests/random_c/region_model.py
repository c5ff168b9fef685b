"""The draft of a region, and the places in it.

All data is unsigned and each array has at least n elements, so every statement is defined whatever came before it, and
however its arrays overlap. Hence any statement can be left out, which is how a failing region is reduced.
"""

import random
from collections.abc import Set
from dataclasses import dataclass, replace
from enum import Enum

from model import Dice, KindTable, Lines, Unfit
from region_nests import FORMS, IDIOMS, STENCILS

FAMILY = 100  # This many seeds in a row share a vocabulary, since each new pair of nests may be a new fused kernel.
MOST_DEPTH = 3
SLACK = 8  # Elements that each of the region's own arrays has beyond n, and beyond 2 n.


class Manner(Enum):
    QUIET = "The host leaves all arrays alone, and no call falls back."
    VISIBLE = "The region can follow all that the host does."
    WILD = "Anything goes."


@dataclass(frozen=True)
class Buffer:
    """A pointer or an array, as an expression without side effects."""

    text: str
    is_roomy: bool = False  # It has 2 n + SLACK elements.
    is_variable: bool = False  # It may be swapped with another such pointer.


@dataclass(frozen=True)
class Place:
    """What a statement may use. h, w and n are always there."""

    arrays: tuple[Buffer, ...]  # At least three, all apart.
    aliases: tuple[Buffer, ...] = ()  # These may overlap any of the arrays.
    scalars: tuple[str, ...] = ()
    counters: tuple[str, ...] = ()
    exits: tuple[str, ...] = ()  # Statements that jump away.
    depth: int = 0

    def deeper(self, *, counter: str = "", exits: tuple[str, ...] = ()) -> "Place":
        counters = (*self.counters, counter) if counter else self.counters
        return replace(self, counters=counters, exits=(*self.exits, *exits), depth=self.depth + 1)

    def with_array(self, array: Buffer) -> "Place":
        """`RegionDraft.apart` prefers the first."""
        return replace(self, arrays=(array, *self.arrays))


class RegionDraft(Dice):
    def __init__(self, seed: int, inline_share: float, omitted: Set[int]) -> None:
        super().__init__(seed, random.Random(f"region {seed}"))
        self.manner = self.pick([Manner.QUIET] * 2 + [Manner.VISIBLE] * 4 + [Manner.WILD] * 4)
        self.inlines_nests = self.chance(inline_share)
        self.omitted = omitted
        self.statement_count = 0
        self.definitions: dict[str, Lines] = {}  # At file scope, by name.
        self.late_definitions: dict[str, Lines] = {}  # After the region's function.

        family = random.Random(f"family {seed // FAMILY}")
        self.forms = family.sample(FORMS, 5)
        self.stencils = family.sample(STENCILS, 2)
        self.idioms = family.sample(IDIOMS, 4)

    def define(self, stem: str) -> str:
        """A name that no other region of the file has."""
        return f"{self.name(stem)}_{self.seed}"

    def apart(self, place: Place, count: int) -> list[Buffer]:
        """Different arrays, as far as there are that many."""
        arrays = self.random.sample(place.arrays, len(place.arrays))
        if self.chance(0.5):
            arrays.sort(key=lambda array: array != place.arrays[0])
            arrays[:2] = self.random.sample(arrays[:2], 2)
        return [arrays[at % len(arrays)] for at in range(count)]

    def slice_of(self, array: Buffer) -> str:
        if not array.is_roomy or self.chance(0.8):
            return array.text
        offsets = ["1", "3", str(SLACK)] + ([] if self.manner is Manner.QUIET else ["w", "n", "n", "n - 1"])
        return f"({array.text} + {self.pick(offsets)})"

    def any_array(self, place: Place) -> str:
        return self.slice_of(self.pick([place.arrays[0], *place.arrays, *place.aliases]))

    def index(self, place: Place) -> str:
        """Below n. No call changes it, so the order of evaluation does not matter."""
        varying = [f"({counter} * {self.random.randint(1, 99)} + 1) % n" for counter in place.counters]
        return self.pick(["0", "1", "w", "w + 1", "n / 2", "n - w - 2", "n - 1", *varying])

    def element(self, place: Place) -> str:
        spelling = self.pick(["{}[{}]"] * 4 + ["*({} + {})", "AT({}, {})", "({1})[{0}]"])
        return spelling.format(self.any_array(place), self.index(place))

    def number(self, place: Place) -> str:
        """An unsigned value that needs no array."""
        counters = [f"(unsigned){counter}" for counter in place.counters]
        return self.pick([f"{self.random.randint(1, 99)}U", *counters, *counters, *place.scalars])

    def value(self, place: Place) -> str:
        return self.number(place) if self.manner is Manner.QUIET or self.chance(0.6) else self.element(place)

    def condition(self, place: Place, period: int) -> str:
        return f"{self.value(place)} % {period} == {period - 1}"

    def block(self, place: Place, fewest: int = 1, most: int = 3) -> Lines:
        return [line for _ in range(self.random.randint(fewest, most)) for line in self.statement(place)]

    def statement(self, place: Place) -> Lines:
        number = self.statement_count
        self.statement_count += 1
        tables = [(NEST_STATEMENTS, 4), (STRUCTURES, 3 * 0.5**place.depth if place.depth < MOST_DEPTH else 0)]
        tables += [(HOST_STATEMENTS, 0 if self.manner is Manner.QUIET else 6)]
        (table,) = self.random.choices(*zip(*tables, strict=True))
        try:
            lines = table.draw(self, place)
        except Unfit:
            return []
        return [] if number in self.omitted else lines


Statements = KindTable[RegionDraft, Place, Lines]
NEST_STATEMENTS = Statements()  # region_calls.py
HOST_STATEMENTS = Statements()  # region_host.py
STRUCTURES = Statements()  # region_structures.py
