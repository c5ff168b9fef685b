"""The headers of loops that may get a slot."""

from dataclasses import dataclass, replace

from arrays import access, read_at, subscript_table
from expressions import condition
from model import (
    BYTE,
    INT,
    LONG,
    LONG_LONG,
    MOST_POINTS,
    SHORT,
    SIZE,
    TINY,
    UNSIGNED,
    WORD,
    Counter,
    Draft,
    Index,
    Kinds,
    PerCall,
    Scope,
    Type,
    Value,
    require,
    volume,
)


@dataclass(frozen=True)
class Header:
    """In the texts `{i}` stands for the counter."""

    text: str
    highest: PerCall  # Negative where the loop has no trip.
    size: Index | None = None
    signed: bool = False  # It needs a signed counter.
    type: Type | None = None
    last_statement: str = ""
    index: str = "{i}"  # What `highest` and `size` describe. It is never negative.


HEADERS: Kinds[Header] = Kinds()


def header(scope: Scope, text: str, highest: PerCall, size: Index | None = None, signed: bool = False) -> Header:
    ranges = [*(counter.index.highest for counter in scope.counters), highest]
    require(volume([tuple(one + 1 for one in per_call) for per_call in ranges]) <= MOST_POINTS)
    return Header(text, highest, size, signed)


def below(scope: Scope, text: str, size: Index, signed: bool = False) -> Header:
    """A loop whose counter stays below `size`. In the text `{n}` is the size and `{s}` the same as a signed number."""
    text = text.format(i="{i}", n=size.text, s=size.as_signed)
    return header(scope, text, tuple(count - 1 for count in size.highest), size, signed)


def size_for(draft: Draft, scope: Scope) -> Index:
    return draft.sizes[scope.depth] if draft.chance(0.85) else draft.pick(draft.sizes)


@HEADERS.add(24)
def upward_loop(draft: Draft, scope: Scope) -> Header:
    step = draft.pick(["++{i}", "{i}++", "{i} += 1", "{i} = {i} + 1"])
    test = draft.pick(["{i} < {n}"] * 5 + ["{i} != {n}", "{n} > {i}"])
    return below(scope, f"{{i}} = 0; {test}; {step}", size_for(draft, scope))


@HEADERS.add(4)
def interior_loop(draft: Draft, scope: Scope) -> Header:
    texts = ["{i} = 1; {i} < {s} - 1; ++{i}", "{i} = 0; {i} <= {s} - 1; ++{i}", "{i} = p; {i} < {s}; ++{i}"]
    return below(scope, draft.pick([*texts, "{i} = 2; {i} <= {s} - p - 1; ++{i}"]), size_for(draft, scope), signed=True)


@HEADERS.add(4)
def downward_loop(draft: Draft, scope: Scope) -> Header:
    size = size_for(draft, scope)
    if draft.chance(0.4):
        return header(scope, f"{{i}} = {size.text}; {{i}} {draft.pick(['> 0', '!= 0', '>= 1'])}; --{{i}}", size.highest)
    step = draft.pick(["--{i}", "{i}--", "{i} -= 2", "{i} -= p + 1", "{i} += -3"])
    return below(scope, f"{{i}} = {{s}} - 1; {{i}} {draft.pick(['>= 0', '> -1', '> p'])}; {step}", size, signed=True)


@HEADERS.add(3)
def strided_loop(draft: Draft, scope: Scope) -> Header:
    text = f"{{i}} = {draft.pick('01p')}; {{i}} < {{n}}; {{i}} += {draft.pick(['2', '3', '4', 'p + 1'])}"
    return below(scope, text, size_for(draft, scope))


@HEADERS.add(2)
def constant_loop(draft: Draft, scope: Scope) -> Header:
    return below(scope, "{i} = 0; {i} < {n}; ++{i}", draft.constant(draft.pick([1, 2, 3, 4, 8, 17, 32])))


@HEADERS.add(7)
def triangle(draft: Draft, scope: Scope) -> Header:
    outer = draft.pick(scope.counters)
    o = outer.index.text
    if draft.chance(0.5):
        return below(scope, f"{{i}} = {o}{draft.pick(['', ' + 1'])}; {{i}} < {{n}}; ++{{i}}", size_for(draft, scope))
    texts = ["{i} = 0; {i} <= {o}; ++{i}", "{i} = 0; {i} < {o}; ++{i}", "{i} = {o}; {i} > 0; --{i}"]
    text = draft.pick([*texts, "{i} = 0; {i} < {o}; {i} += 2"]).format(i="{i}", o=o)
    return header(scope, text, outer.index.highest, outer.size)


@HEADERS.add(4)
def band(draft: Draft, scope: Scope) -> Header:
    o, width = draft.pick(scope.counters).index.as_signed, draft.pick(["1", "2", "9", "p"])
    start = draft.pick([f"MAX(0, {o} - {width})", f"{o} > {width} ? {o} - {width} : 0", o])
    test = draft.pick([f"{{i}} < MIN({{s}}, {o} + {width} + 1)", f"{{i}} < {{s}} && {{i}} <= {o} + {width}"])
    return below(scope, f"{{i}} = {start}; {test}; ++{{i}}", size_for(draft, scope))


@HEADERS.add(1)
def ragged_loop(draft: Draft, scope: Scope) -> Header:
    outer, size = draft.pick(scope.counters).index, size_for(draft, scope)
    lengths = subscript_table(draft, "Subscripts", outer, tuple(count + 1 for count in size.highest))
    return below(scope, f"{{i}} = 0; {{i}} < {access(lengths, [outer]).text}; ++{{i}}", size)


@HEADERS.add(1)
def loop_from_below_zero(draft: Draft, scope: Scope) -> Header:
    shift = draft.pick(["2", "p"])
    drawn = below(scope, f"{{i}} = -{shift}; {{i}} < {{s}} - {shift}; ++{{i}}", size_for(draft, scope), signed=True)
    return replace(drawn, index=f"{{i}} + {shift}")


@HEADERS.add(1.5)
def bound_from_memory(draft: Draft, scope: Scope) -> Header:
    """An output may overlap the bound."""
    end = f"MIN({{s}}, {{s}} + (signed char)(int){read_at(draft, []).text})"
    return below(scope, f"{{i}} = 0; {{i}} < {end}; ++{{i}}", size_for(draft, scope), signed=True)


@HEADERS.add(1)
def unlisted_loop(draft: Draft, scope: Scope) -> Header:
    require(draft.hazards)
    texts = ["{i} = {n}; {i}-- > 0;", "{i} = 1; {i} < {n}; {i} += {i} / 64 + 1", "{i} = 0; 2 * {i} < {n}; ++{i}"]
    drawn = below(scope, draft.pick(texts), size_for(draft, scope))
    draft.hazards -= 1
    return replace(drawn, type=LONG)


@HEADERS.add(0.3)
def wrapping_loop(draft: Draft, scope: Scope) -> Header:
    require(scope.depth == 0 and volume([size.highest for size in draft.sizes[1:]]) < 500)
    draft.may_fall_back = True
    return Header("{i} = 250; {i} != (unsigned char)n; ++{i}", draft.constant(255).highest, type=BYTE)


@HEADERS.add(4)
def tampered_loop(draft: Draft, scope: Scope) -> Header:
    require(draft.hazards and draft.chance(0.4))
    size = draft.sizes[scope.depth]
    highest = below(scope, "", size).highest
    test = condition(draft, scope) if scope.counters else "{i} % 3 == 1"
    draft.hazards -= 1
    if draft.chance(0.5):
        return Header(f"{{i}} = 0; {{i}} < {size.text}; ++{{i}}", highest, size, last_statement=f"if ({test}) ++{{i}};")
    end = draft.outer_variable("end", LONG, size.text).text
    return Header(f"{{i}} = 0; {{i}} < {end}; ++{{i}}", highest, size, True, last_statement=f"if ({test}) --{end};")


def counter_type(draft: Draft, scope: Scope, drawn: Header) -> Type:
    """One that holds each value that the header computes."""
    indices = [*draft.sizes, *(counter.index for counter in scope.counters)]
    largest = max(*drawn.highest, *(max(index.highest) for index in indices)) + 2 * max(draft.offset.highest) + 8
    choices = [INT] * 12 + [LONG, LONG, SIZE, SIZE, UNSIGNED, UNSIGNED, LONG_LONG, SHORT, WORD, BYTE, TINY]
    return drawn.type or draft.pick([of for of in choices if of.highest > largest and (of.signed or not drawn.signed)])


def draw_loop(draft: Draft, scope: Scope) -> tuple[str, Counter, str]:
    """The `for` line, its counter, and a statement that must end its body."""
    drawn = HEADERS.draw(draft, scope)
    of, letter = counter_type(draft, scope, drawn), "ijk"[scope.depth]
    if draft.chance(0.3):
        draft.features.add("outer_counter")
        name, declaration = draft.outer_variable(letter, of, 77, kept=draft.chance(0.8)).text, ""
    else:
        name, declaration = letter, f"{of.name} "
    index = Index(drawn.index.format(i=name), drawn.highest, of.signed or of.size < 4)
    counter = Counter(index, drawn.size, None if declaration else Value(name, of))
    return f"for ({declaration}{drawn.text.format(i=name)})", counter, drawn.last_statement.format(i=name)
