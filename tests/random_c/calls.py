"""The calls of a nest: its sizes, and where its arrays lie."""

import math
import random
from dataclasses import dataclass

from arrays import FORMS, fixed_shape
from model import SIZE, UNSIGNED, Array, Draft, PerCall

CALL_COUNT = 10
EDGES = [1, 3, 4, 7, 8, 9, 15, 16, 17, 23, 31, 32, 33, 47, 64, 65, 97, 129]
# A second thread starts at 2**17 operations.
LARGE = {
    1: [(30011, 5, 2), (65537, 3, 3), (49152, 9, 1)],
    2: [(257, 193, 2), (200, 264, 3), (5003, 9, 2), (3, 17001, 2), (97, 515, 1)],
    3: [(37, 41, 33), (49, 33, 35), (130, 50, 9), (5, 7, 1500), (3, 131, 130)],
}


def draw_values(generator: random.Random, depth: int) -> list[PerCall]:
    """The values of `n`, `m`, `l` and `p` in each call."""
    calls = []
    for number in range(CALL_COUNT):
        sizes = [generator.randint(0 if number < 2 else 2, 6) for _ in range(3)]
        if number % 2 == 1 and number > 1:
            sizes = [generator.choice(EDGES[: (18, 16, 11)[depth - 1]]) for _ in range(3)]
        if number == CALL_COUNT - 1 and generator.random() < 0.6:
            sizes = list(generator.choice(LARGE[depth]))
        calls.append([*sizes, generator.choice([0, 1, 1, 2, 3, 7])])
    return list(zip(*calls, strict=True))


@dataclass(eq=False)
class Pool:
    owner: Array
    content: str
    count: int
    limit: int = 0

    def text(self) -> str:
        address = f"&{self.owner.name}" if FORMS[self.owner.form].is_global else "0"
        return f"{{{self.content}, {self.owner.element.size}, {self.count}, {self.limit}, {address}}}"


@dataclass
class Place:
    array: Array
    pitch: int
    height: int
    rows: int
    order: str
    low: int  # The elements from `low` to below `high`, seen from the array's address, may be touched.
    high: int
    pool: Pool | None = None
    offset: int = 0


class Layout:
    """The memory of one call. It is harmless if the promise says that nothing in it makes a nest fall back."""

    def __init__(self, draft: Draft, call: int, runs: bool) -> None:
        self.draft, self.call = draft, call
        self.risky = not draft.trusted and draft.chance(0.2 if call == CALL_COUNT - 1 else 0.45)
        self.harmless = True
        self.padding = draft.pick([0, 0, 1, 3])  # Mostly shared, so that two arrays can be one view.
        self.pools: list[Pool] = []
        self.places = [self._shape(array) for array in draft.arrays]
        if not runs and draft.chance(0.5):
            for place in self.places:
                if FORMS[place.array.form].is_global:
                    self._place_alone(place)
            return
        for place in sorted(self.places, key=lambda place: not FORMS[place.array.form].is_global):
            if not self._share(place):
                self._place_alone(place)

    def _shape(self, array: Array) -> Place:
        draft, form = self.draft, FORMS[array.form]
        extents = [extent[self.call] for extent in array.extents]
        if form.pitch == "fixed" or form.is_global:
            extents = fixed_shape(array) if form.is_global else extents[:1] + fixed_shape(array)[1:]
        if form.pitch == "none":
            return Place(array, 0, 0, 0, "Even", 0, math.prod(extents))
        *outer, length = [*extents, 1] if array.form == "strided" else extents
        pitch, height, order = length, outer[-1], "Even"
        if form.pitch != "fixed":
            pitch += self.padding + draft.chance(0.2)
            height += draft.pick([0, 0, 1])
        if form.pitch == "any" and self.risky and not array.restrict and draft.chance(0.25):
            pitch = draft.pick([0, 1, length // 2, length - 1])
            self.harmless &= not array.written
        if form.pitch == "any" and array.signed_subscripts and array.pitch_type != SIZE and draft.chance(0.15):
            pitch = -pitch
        if array.form == "row_pointers":
            order = draft.pick(["Even", "Shuffled", "Repeated" if self.risky else "Shuffled"])
            self.harmless &= order != "Repeated" or not array.written
        last_row = pitch * (outer[0] - 1 if len(outer) == 1 else (outer[0] - 1) * height + outer[1] - 1)
        rows = outer[0] if array.form == "row_pointers" else 0
        return Place(array, pitch, height, rows, order, min(last_row, 0), max(last_row, 0) + length)

    def _place_alone(self, place: Place) -> None:
        array = place.array
        exact = array.content or FORMS[array.form].is_global
        before, after = (0, 0) if exact else (self.draft.pick([8, 9, 17]), self.draft.pick([0, 8, 19]))
        content = array.content or array.element.content
        if not array.content and array.element in (UNSIGNED, SIZE) and self.draft.chance(0.15):
            content = "Wide"
        limit = array.limits[self.call] if array.content else 0
        place.pool = Pool(array, content, before + place.high - place.low + after, limit)
        place.offset = before - place.low
        self.pools.append(place.pool)

    def _share(self, place: Place) -> bool:
        """Perhaps puts an array into the memory of another one: after it, on it, or shifted against it."""
        draft, array = self.draft, place.array
        others = [other for other in self.places if other.pool and may_share(array, other.array)]
        if not others or FORMS[array.form].is_global or not draft.chance(0.6 if self.risky else 0.2):
            return False
        other = draft.pick(others)
        pool = other.pool
        assert pool is not None
        shifts = [0, 0, 0, 1, -1, 2, other.pitch, other.high - place.low - 1, other.low - place.high + 1]
        overlaps = self.risky or not any(one.array.written for one in self.places if one.pool is pool or one is place)
        offset = other.offset + draft.pick(shifts) if overlaps else self._end_of(pool) - place.low
        fixed = FORMS[pool.owner.form].is_global
        if offset + place.low < 0 or (fixed and (offset + place.high > pool.count or len(pool.owner.extents) > 1)):
            return False
        place.pool, place.offset = pool, offset
        pool.count = max(pool.count, offset + place.high)
        self.harmless &= not self.risky
        return True

    def _end_of(self, pool: Pool) -> int:
        return max(place.offset + place.high for place in self.places if place.pool is pool)

    def text(self) -> str:
        values = ", ".join(str(value.highest[self.call]) for value in (*self.draft.sizes, self.draft.offset))
        pools = ", ".join(pool.text() for pool in self.pools) or "{0}"
        places = ", ".join(
            f"{{{self.pools.index(place.pool) if place.pool else -1}, {place.offset}, {place.pitch}, {place.height}"
            + (f", {place.rows}, {place.order}}}" if place.rows else "}")
            for place in self.places
        )
        counts = f"{len(self.pools)}, {len(self.places)}"
        return f"{{{{{values}}}, {counts}, (struct Pool[]){{{pools}}}, (struct Place[]){{{places or '{0}'}}}}},"


def may_share(first: Array, second: Array) -> bool:
    return first.element == second.element and not any(one.content or one.restrict for one in (first, second))
