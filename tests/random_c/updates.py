"""Reductions: their targets, and each spelling of an update."""

from collections.abc import Callable, Sequence

from arrays import new_output, some_index
from expressions import condition, integer, real, value_for, value_of
from model import (
    BOOL,
    CELL,
    COLOUR,
    DOUBLE,
    FLOAT,
    INT,
    LONG,
    UNSIGNED,
    Draft,
    Lines,
    Scope,
    Target,
    Type,
    Value,
    braced,
)

# In functions.h. None of them commutes.
USERS_OPERATORS = {UNSIGNED: "compose", INT: "latest", LONG: "earliest", DOUBLE: "farthest"}


def operator_for(draft: Draft, of: Type) -> str:
    if of == BOOL:
        return draft.pick(["&&", "||", "|", "&"])
    if of in USERS_OPERATORS and draft.chance(0.2):
        return USERS_OPERATORS[of]
    common = ["+"] * 6 + ["min", "max", "max", "*"]
    return draft.pick(common if of.real or of == COLOUR else [*common, "+", "&", "|", "^", "&&", "||"])


def new_place(draft: Draft, scope: Scope, of: Type, loops: Sequence[int], start: int) -> Value:
    """A variable or an element that differs only in the loops at these depths."""
    if loops or draft.chance(0.25):
        return new_output(draft, scope, of, loops)
    if not of.members:
        return draft.outer_variable("total", of, start)
    whole = draft.outer_variable("whole", of, "{1}", kept=False)
    draft.kept += [Value(whole.text + member, its_type) for member, its_type in of.members.items()]
    return whole


def some_loops(draft: Draft, scope: Scope) -> list[int]:
    """The depths of enclosing loops, but never of all."""
    count = draft.pick([0, 0, scope.depth - 1, scope.depth - 1, draft.random.randrange(scope.depth)])
    return sorted(draft.random.sample(range(scope.depth), count)) if draft.chance(0.4) else list(range(count))


def new_target(draft: Draft, scope: Scope, followed: bool = False) -> Target:
    """One that one or more of the enclosing loops reduce."""
    of = draft.type()
    operator = draft.pick(["min", "max"]) if followed else operator_for(draft, of)
    loops = some_loops(draft, scope)
    value = new_place(draft, scope, of, loops, {"&&": 1, "||": 0, "&": -1}.get(operator, draft.pick([0, 1, 2])))
    draft.may_fall_back |= operator in ("&&", "||")  # An element may hold other values than 0 and 1.
    types = [draft.pick([INT, INT, LONG, CELL, draft.type()]) for _ in range(draft.pick([1, 1, 2]) * followed)]
    return Target(value, operator, frozenset(loops), tuple(new_place(draft, scope, one, loops, -1) for one in types))


def term_for(draft: Draft, scope: Scope, operator: str, of: Type) -> str:
    if operator in ("&&", "||"):
        # An element that is rarely as large, so that the result is not settled at once.
        return f"({integer(draft, scope, 0)} {'<' if operator == '&&' else '>'} {draft.pick([3, 50, 90])})"
    if operator == "*" and not of.real and not of.signed and of.size >= 4:
        return f"((unsigned){integer(draft, scope, 1)} | 1)"
    if operator == "*":
        return f"({of.name})({condition(draft, scope)} ? -1 : 1)"
    return value_of(draft, scope, of) if operator in ("min", "max") else value_for(draft, scope, of)


def extremum_test(draft: Draft, operator: str, target: str, term: str) -> str:
    beats, loses = ("<", ">") if operator == "min" else (">", "<")
    tie = draft.pick(["", "", "="])
    return draft.pick([f"{term} {beats}{tie} {target}", f"{target} {loses}{tie} {term}"])


def spell_extremum(draft: Draft, scope: Scope, operator: str, target: Value) -> Lines:
    x, term, lines = target.text, term_for(draft, scope, operator, target.type), []
    if draft.chance(0.5):
        name = draft.name("term")
        lines, term = [f"const {target.type.name} {name} = {term};"], name
    test = extremum_test(draft, operator, x, term)
    spellings = [f"if ({test}) {x} = {term};", f"{x} = {test} ? {term} : {x};"]
    spellings += [f"{x} = {operator.upper()}({x}, {term});"]
    if target.type.real:
        function = f"f{operator}{'f' * (target.type == FLOAT)}"
        spellings += [f"{x} = {function}({x}, {term});", f"{x} = {function}({term}, {x});"]
    if draft.chance(0.1):
        spellings = [f"if ({condition(draft, scope)} && {test}) {x} = {term};"]
    return [*lines, draft.pick(spellings)]


def spell_in_function(draft: Draft, operator: str, target: Value, term: str) -> Lines:
    name, of = f"{draft.name('combine')}_{draft.seed}", target.type.name
    if draft.chance(0.5):
        draft.file_scope += braced(f"static void {name}({of} *to, {of} term)", [f"*to = *to {operator} term;"])
        return [f"{name}(&{target.text}, {term});"]
    draft.file_scope += braced(f"static {of} {name}({of} a, {of} b)", [f"return a {operator} b;"])
    return [f"{target.text} = {name}({target.text}, {term});"]


def call_operator(draft: Draft, operator: str, target: Value, term: Callable[[], str]) -> str:
    """All updates in a nest put their terms on the same side."""
    draft.features.add(f"operator {operator}")
    value = target.text
    for _ in range(draft.pick([1, 1, 1, 2])):
        value = f"{operator}({term()}, {value})" if draft.seed % 4 == 0 else f"{operator}({value}, {term()})"
    return f"{target.text} = {value};"


def spell(draft: Draft, scope: Scope, operator: str, target: Value) -> Lines:
    draft.features.add(f"operator {operator}")
    if operator in ("min", "max"):
        return spell_extremum(draft, scope, operator, target)
    if operator in USERS_OPERATORS.values():
        return [call_operator(draft, operator, target, lambda: value_for(draft, scope, target.type))]
    x, of, kind = target.text, target.type, draft.random.random()
    if operator == "+" and kind < 0.08:
        one = draft.pick([f"{x}++;", f"++{x};", f"--{x};"])
        return [f"if ({condition(draft, scope)}) {one}"]
    if operator == "+" and of.real and kind < 0.14:
        return [f"{x} = fma{'f' * (of == FLOAT)}(EXACT({real(draft, scope, of, 0)}), -1, {x});"]
    term = term_for(draft, scope, operator, of)
    if kind > 0.92:
        return spell_in_function(draft, operator, target, term)
    if kind > 0.82:
        return [f"{x} = {x} {operator} {term} {operator} {term_for(draft, scope, operator, of)};"]
    spellings = [f"{x} = {x} {operator} {term};", f"{x} = {term} {operator} {x};"]
    if operator not in ("&&", "||"):
        spellings += [f"{x} {operator}= {term};"] * 3
    if operator == "+":
        spellings += [f"{x} -= {term};", f"{x} = {x} - {term};"]
    return [draft.pick(spellings)]


def follower_value(draft: Draft, scope: Scope, of: Type) -> str:
    counter = some_index(draft, scope).text
    if of == CELL:
        return f"cellOf({counter}, {integer(draft, scope, 0)})"
    return counter if of.size >= 4 and draft.chance(0.65) else value_for(draft, scope, of)


def spell_with_followers(draft: Draft, scope: Scope, target: Target) -> Lines:
    x, of, term = target.value.text, target.value.type, draft.name("term")
    body = [f"{x} = {term};", *(f"{one.text} = {follower_value(draft, scope, one.type)};" for one in target.followers)]
    draft.random.shuffle(body)
    first = f"const {of.name} {term} = {value_for(draft, scope, of)};"
    return [first, *braced(f"if ({extremum_test(draft, target.operator, x, term)})", body)]


def update(draft: Draft, scope: Scope, target: Target) -> Lines:
    if target.followers:
        lines = spell_with_followers(draft, scope, target)
    else:
        lines = spell(draft, scope, target.operator, target.value)
    draft.updates.append((target, scope.depth))
    return lines
