"""Statements that are valid C but may make a nest illegal, always or for some values. Any outcome but a wrong result is
right for them."""

from arrays import SUBSCRIPTS, access, new_array, new_output, some_index
from expressions import condition, integer, real, value_for
from model import (
    DOUBLE,
    FLOAT,
    INT,
    SHORT,
    UNSIGNED,
    Draft,
    Index,
    Kinds,
    Lines,
    Scope,
    Target,
    Value,
    View,
    require,
)
from updates import operator_for, spell

HAZARDS: Kinds[Lines] = Kinds()


def observed(draft: Draft, scope: Scope, value: Value) -> str:
    return f"{new_output(draft, scope, value.type, range(scope.depth)).text} = {value.text};"


def other_element(draft: Draft, scope: Scope) -> Value:
    """Of an array that the nest writes elsewhere."""
    view = draft.pick(draft.written).view
    require(view.type.plain)
    rank = len(view.array.extents)
    subscripts = [counter.index for counter in scope.counters[:rank]]
    subscripts += [some_index(draft, scope) for _ in range(rank - len(subscripts))]
    if subscripts:
        subscripts[draft.random.randrange(rank)] = SUBSCRIPTS.draw(draft, scope)
    return access(view, subscripts[::-1] if draft.chance(0.2) else subscripts)


@HAZARDS.add(5)
def read_of_output(draft: Draft, scope: Scope) -> Lines:
    return [observed(draft, scope, other_element(draft, scope))]


@HAZARDS.add(3)
def second_write(draft: Draft, scope: Scope) -> Lines:
    element = other_element(draft, scope)
    guard = f"if ({condition(draft, scope)}) " if draft.chance(0.4) else ""
    return [f"{guard}{element.text} = {value_for(draft, scope, element.type)};"]


@HAZARDS.add(6)
def shifted_copy(draft: Draft, scope: Scope) -> Lines:
    """The distance is a constant, or known only at run time, or never that of two iterations."""
    here, depth = [counter.index for counter in scope.counters], draft.random.randrange(scope.depth)
    distance = draft.pick([draft.offset, draft.offset, draft.constant(1), draft.constant(2), *draft.sizes[:2]])
    if draft.chance(0.3):
        here[depth] = here[depth].mapped(f"2 * {here[depth].operand}", lambda highest: 2 * highest)
    there = [at.plus(distance) if position == depth else at for position, at in enumerate(here)]
    view = View(new_array(draft, "io", draft.type(), there))
    view.array.written = True
    to, source = draft.random.sample([access(view, here).text, access(view, there).text], 2)
    return [f"{to} = {source} + 1;"]


@HAZARDS.add(2)
def arbitrary_write(draft: Draft, scope: Scope) -> Lines:
    subscripts: list[Index] = [SUBSCRIPTS.draw(draft, scope) for _ in range(draft.pick([1, 1, 2]))]
    view = View(new_array(draft, "out", draft.type(), subscripts))
    view.array.written = True
    element = access(view, subscripts)
    return [f"{element.text} = {value_for(draft, scope, element.type)};"]


@HAZARDS.add(3)
def running_value(draft: Draft, scope: Scope) -> Lines:
    target = draft.pick(scope.targets)
    return [observed(draft, scope, draft.pick([target.value, *target.followers]))]


@HAZARDS.add(2)
def other_operator(draft: Draft, scope: Scope) -> Lines:
    drawn = draft.pick(scope.targets)
    target = draft.pick([one for one in (drawn.value, *drawn.followers) if one.type.plain])
    if draft.chance(0.4):
        return [f"if ({condition(draft, scope)}) {target.text} = 1;"]
    return spell(draft, scope, operator_for(draft, target.type), target)


@HAZARDS.add(2)
def carried_variable(draft: Draft, scope: Scope) -> Lines:
    variable = draft.outer_variable("carried", UNSIGNED, 1)
    use, assignment = observed(draft, scope, variable), f"{variable.text} = {integer(draft, scope, 1)};"
    return [use, assignment] if draft.chance(0.4) else [f"if ({condition(draft, scope)}) {assignment}", use]


@HAZARDS.add(3)
def almost_an_update(draft: Draft, scope: Scope) -> Lines:
    forms = [
        (UNSIGNED, "+", "{x} = {x} * 3 + {e};"),
        (UNSIGNED, "+", "{x} = {e} - {x};"),
        (UNSIGNED, "+", "{x} += {x} + {e};"),
        (UNSIGNED, "+", "if ({x} < 40) {x} += {e} & 3;"),
        (UNSIGNED, "^", "{x} = ({x} >> 1) ^ {e};"),
        (INT, "+", "{x} = (signed char)({x} + {e});"),
        (INT, "+", "{x} += (_Bool){x} + {e};"),
        (INT, "+", "{x} += {r} * 0.5;"),
        (INT, "max", "if ({e} > {x}) {x} = {e} - 1;"),
        (INT, "max", "if ((unsigned){e} > {x}) {x} = {e};"),
        (INT, "||", "{x} = !{x} || {e};"),
        (SHORT, "max", "{x} = MAX({x}, (short){e} * 9000);"),
        (FLOAT, "max", "{x} = fmax({x}, {r});"),
    ]
    of, operator, form = draft.pick(forms)
    terms = {"e": integer(draft, scope, 0), "r": real(draft, scope, DOUBLE, 0)}
    variable = draft.outer_variable("total", of, 1)
    draft.updates.append((Target(variable, operator, frozenset()), scope.depth))
    return [form.format(x=variable.text, **terms)]


@HAZARDS.add(1.5)
def jump(draft: Draft, scope: Scope) -> Lines:
    return [f"if ({condition(draft, scope)}) {draft.pick(['break', 'break', 'return'])};"]


@HAZARDS.add(0.5)
def forward_goto(draft: Draft, scope: Scope) -> Lines:
    label, skipped = draft.name("skip"), observed(draft, scope, Value("p", INT))
    return [f"if ({condition(draft, scope)}) goto {label};", skipped, f"{label}:;"]


@HAZARDS.add(1)
def unsupported_construct(draft: Draft, scope: Scope) -> Lines:
    form = draft.pick(["withoutBody({})", "bitLength({})", "(int)((long double){} * 2)", "*(volatile int *)&p + {}"])
    return [observed(draft, scope, Value(form.format(integer(draft, scope, 0)), INT))]


@HAZARDS.add(1)
def doubtful_follower(draft: Draft, scope: Scope) -> Lines:
    require(scope.nesting == 0)
    term, other = f"(int){integer(draft, scope, 0)}", integer(draft, scope, 1)
    best, follower = draft.outer_variable("best", INT, 0), draft.outer_variable("where", UNSIGNED, 0).text
    draft.updates.append((Target(best, "max", frozenset()), scope.depth))
    beside = draft.pick([f"{follower} = {other};", f"++{follower};", f"{follower} = {best.text};"])
    return [f"if ({term} > {best.text}) {{ {beside} {best.text} = {term}; }}"]
