"""What the parts of the generator share: types, subscripts with their ranges, arrays, scopes and the draft of a nest.

The calls of a nest are drawn before its text, so each subscript knows its highest value in each call, and each array
gets just the memory that the call can touch.
"""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Generic, TypeVar

T = TypeVar("T")
D = TypeVar("D", bound="Dice")
S = TypeVar("S")
PerCall = tuple[int, ...]
Lines = list[str]

MOST_POINTS = 160_000
MOST_ELEMENTS = 330_000
MOST_ARRAYS = 24  # As in nest.h.


@dataclass(frozen=True)
class Type:
    name: str
    size: int
    content: str  # An `enum Content` of nest.h.

    @property
    def real(self) -> bool:
        return self.content == "Real"

    @property
    def signed(self) -> bool:
        return self.content == "Signed"

    @property
    def plain(self) -> bool:
        """Whether any statement may use a value of it."""
        return not self.members and self.content not in ("Halves", "Pairs")

    @property
    def members(self) -> dict[str, "Type"]:
        return {CELL: MEMBERS, MAP: {".scale": UNSIGNED, ".shift": UNSIGNED}}.get(self, {})

    @property
    def highest(self) -> int:
        return (1 << (8 * self.size - self.signed)) - 1


INT, LONG, SHORT = Type("int", 4, "Signed"), Type("long", 8, "Signed"), Type("short", 2, "Signed")
UNSIGNED, SIZE = Type("unsigned", 4, "Unsigned"), Type("size_t", 8, "Unsigned")
BYTE, WORD = Type("unsigned char", 1, "Unsigned"), Type("unsigned short", 2, "Unsigned")
TINY, CHAR, LONG_LONG = Type("signed char", 1, "Signed"), Type("char", 1, "Signed"), Type("long long", 8, "Signed")
FLOAT, DOUBLE = Type("float", 4, "Real"), Type("double", 8, "Real")
BOOL, COLOUR, CELL = Type("_Bool", 1, "Truth"), Type("enum Colour", 4, "Unsigned"), Type("struct Cell", 16, "Cells")
HALF, MAP = Type("_Float16", 2, "Halves"), Type("struct Map", 8, "Wide")
COMPLEX = (Type("float _Complex", 8, "Pairs"), Type("double _Complex", 16, "Pairs"))
INTEGERS = (INT, INT, INT, UNSIGNED, UNSIGNED, LONG, SIZE, SHORT, WORD, BYTE, TINY, CHAR, LONG_LONG, BOOL, COLOUR)
MEMBERS = {".x": INT, ".y": FLOAT, ".s[0]": SHORT, ".s[1]": SHORT, ".u": UNSIGNED}


@dataclass(frozen=True)
class Index:
    """An expression that lies between zero and `highest`."""

    text: str
    highest: PerCall
    signed: bool = True

    @property
    def operand(self) -> str:
        return self.text if self.text.isidentifier() or self.text.isdigit() else f"({self.text})"

    @property
    def as_signed(self) -> str:
        return self.operand if self.signed else f"(long){self.operand}"

    def plus(self, other: "Index") -> "Index":
        highest = tuple(a + b for a, b in zip(self.highest, other.highest, strict=True))
        return Index(f"{self.operand} + {other.operand}", highest, self.signed and other.signed)

    def mapped(self, text: str, function: Callable[[int], int]) -> "Index":
        return Index(text, tuple(map(function, self.highest)), self.signed)


@dataclass(frozen=True)
class Value:
    text: str
    type: Type


@dataclass(frozen=True)
class Counter:
    index: Index  # Differs in each iteration.
    size: Index | None = None  # If known, it exceeds the index.
    variable: Value | None = None  # If it outlives its loop.


@dataclass(eq=False)
class Array:
    name: str
    element: Type
    form: str  # A key of `arrays.FORMS`.
    extents: list[PerCall]
    pitch_type: Type = INT
    written: bool = False
    restrict: bool = False
    signed_subscripts: bool = True
    content: str = ""  # If set, the array holds subscripts, so nothing may share its memory.
    limits: PerCall = ()


@dataclass(frozen=True)
class View:
    """An array of numbers, or one member of an array of structs."""

    array: Array
    member: str = ""

    @property
    def type(self) -> Type:
        return MEMBERS[self.member] if self.member else self.array.element


@dataclass(frozen=True)
class Written:
    """Elements that the nest writes. Each subscript comes with the depth of the loop that it follows."""

    view: View
    subscripts: tuple[tuple[int, Index], ...]


@dataclass(frozen=True)
class Target:
    value: Value
    operator: str
    loops: frozenset[int]  # The depths of loops that do not reduce it.
    followers: tuple[Value, ...] = ()
    scanned: bool = False

    @property
    def entry(self) -> str:
        """As a slot names it."""
        return f"scan({self.operator}):{self.value.text}" if self.scanned else f"{self.operator}:{self.value.text}"

    @property
    def can_be_inferred(self) -> bool:
        return not self.scanned and (self.operator in ("min", "max") or not self.operator.isidentifier())


@dataclass
class Scope:
    counters: list[Counter] = field(default_factory=list)
    values: list[Value] = field(default_factory=list)  # These may be read.
    variables: list[Value] = field(default_factory=list)  # These may be assigned too.
    finished: list[Written] = field(default_factory=list)  # What inner loops have written in this iteration.
    targets: list[Target] = field(default_factory=list)
    nesting: int = 0
    may_continue: bool = True

    @property
    def depth(self) -> int:
        return len(self.counters)

    def block(self) -> "Scope":
        return replace(
            self,
            values=[*self.values],
            variables=[*self.variables],
            finished=[*self.finished],
            targets=[*self.targets],
            nesting=self.nesting + 1,
        )

    def loop(self, counter: Counter) -> "Scope":
        return replace(self.block(), counters=[*self.counters, counter], variables=[], nesting=0, may_continue=True)


def volume(extents: Sequence[PerCall]) -> int:
    return max((math.prod(max(extent, 1) for extent in call) for call in zip(*extents, strict=True)), default=1)


def indented(lines: Lines) -> Lines:
    return [f"  {line}" for line in lines]


def braced(head: str, body: Lines, tail: str = "") -> Lines:
    return [f"{head} {{".lstrip(), *indented(body), "}" + tail]


class Unfit(Exception):
    """Raised by a kind that does not fit its place, before it has changed the scope. Another one is drawn."""


def require(condition: object) -> None:
    if not condition:
        raise Unfit


class Dice:
    """Makes the choices of one seed, and remembers which kinds came up."""

    def __init__(self, seed: int, generator: random.Random) -> None:
        self.seed = seed
        self.random = generator
        self.features: set[str] = set()
        self._names = 0

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def pick(self, choices: Sequence[T]) -> T:
        require(choices)
        return self.random.choice(choices)

    def name(self, stem: str) -> str:
        self._names += 1
        return f"{stem}{self._names}"


class Draft(Dice):
    """A nest in the making."""

    def __init__(self, seed: int, generator: random.Random, values: Sequence[PerCall]) -> None:
        super().__init__(seed, generator)
        self.size_type = self.pick([INT] * 5 + [LONG, SIZE, UNSIGNED])
        self.sizes = [Index(name, size, self.size_type.signed) for name, size in zip("nml", values, strict=False)]
        self.offset = Index("p", values[3])
        # Few types, so that arrays can share memory.
        self.types = [self.pick([FLOAT, FLOAT, DOUBLE] if self.chance(0.4) else INTEGERS) for _ in range(2)]
        self.arrays: list[Array] = []
        self.inputs: list[View] = []
        self.written: list[Written] = []
        self.updates: list[tuple[Target, int]] = []  # Each with the number of loops around it.
        self.file_scope: Lines = []
        self.declarations: Lines = []
        self.kept: list[Value] = []
        self.clauses: list[str] = []
        self.hazards = 0  # How many are still to be placed.
        self.hazardous = False  # It has or may get a hazard, so no clause may ask for trust.
        self.trusted = False  # A clause asserts something that shared memory would make false.
        self.may_fall_back = False  # Even where no arrays overlap.
        self.most_slots = 3

    def type(self) -> Type:
        return self.pick(self.types) if self.chance(0.85) else self.pick([*INTEGERS, FLOAT, DOUBLE])

    def constant(self, value: int) -> Index:
        return Index(str(value), (value,) * len(self.offset.highest))

    def outer_variable(self, stem: str, of: Type, start: int | str, kept: bool = True) -> Value:
        variable = Value(self.name(stem), of)
        if isinstance(start, int) and self.chance(0.1):
            variable = Value(f"{variable.text}_{self.seed}", of)
            self.file_scope.append(f"static {of.name} {variable.text};")
            self.declarations.append(f"{variable.text} = {start};")
        else:
            self.declarations.append(f"{of.name} {variable.text} = {start};")
        if kept:
            self.kept.append(variable)
        return variable


class KindTable(Generic[D, S, T]):
    """Weighted ways to draw something. A new one is a function with the decorator `@kinds.add(weight)`."""

    def __init__(self) -> None:
        self.functions: list[Callable[[D, S], T]] = []
        self.weights: list[float] = []

    def add(self, weight: float) -> Callable[[Callable[[D, S], T]], Callable[[D, S], T]]:
        def register(function: Callable[[D, S], T]) -> Callable[[D, S], T]:
            self.functions.append(function)
            self.weights.append(weight)
            return function

        return register

    def draw(self, draft: D, scope: S) -> T:
        for _ in range(200):
            (function,) = draft.random.choices(self.functions, self.weights)
            try:
                result = function(draft, scope)
            except Unfit:
                continue
            draft.features.add(function.__name__)
            return result
        raise Unfit


class Kinds(KindTable[Draft, Scope, T]):
    """For the parts of a nest."""
