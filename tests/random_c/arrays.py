"""The forms of arrays, and accesses to them that stay in bounds."""

from collections.abc import Sequence
from dataclasses import dataclass

from model import (
    BYTE,
    CELL,
    INT,
    LONG,
    MEMBERS,
    MOST_ARRAYS,
    MOST_ELEMENTS,
    SIZE,
    UNSIGNED,
    Array,
    Counter,
    Draft,
    Index,
    Kinds,
    PerCall,
    Scope,
    Type,
    Value,
    View,
    Written,
    require,
    volume,
)


@dataclass(frozen=True)
class Form:
    """In the templates `a` is the name, `t` the element, `r` a `restrict`, and `shape` the constant extents."""

    rank: int
    weight: int
    access: str
    declaration: str = "{t} *{r}{a}"
    pitch: str = "none"  # "any" may be short or negative, "row" is a length, and "fixed" a constant.

    @property
    def is_global(self) -> bool:
        return self.declaration.startswith("static")


FORMS = {
    "pointed": Form(0, 3, "(*{a})"),
    "global_scalar": Form(0, 1, "{a}", "static {t} {a}"),
    "vector": Form(1, 10, "{a}[{0}]"),
    "vector_sum": Form(1, 1, "(*({a} + {0}))"),
    "strided": Form(1, 1, "{a}[{0} * {a}_ld]", pitch="any"),
    "member_vector": Form(1, 1, "{a}->data[{0}]"),
    "global_vector": Form(1, 1, "{a}[{0}]", "static {t} {a}{shape}"),
    "flat": Form(2, 6, "{a}[{0} * {a}_ld + {1}]", pitch="any"),
    "flat_sum": Form(2, 1, "(*({a} + {0} * {a}_ld + {1}))", pitch="any"),
    "member_flat": Form(2, 1, "{a}->data[{0} * {a}->ld + {1}]", pitch="any"),
    "variable_rows": Form(2, 3, "{a}[{0}][{1}]", "{t} {a}[{r}][{a}_ld]", "row"),
    "fixed_rows": Form(2, 1, "{a}[{0}][{1}]", "{t} (*{r}{a}){row_shape}", "fixed"),
    "row_pointers": Form(2, 2, "{a}[{0}][{1}]", "{t} *const *{a}", "any"),
    "global_matrix": Form(2, 1, "{a}[{0}][{1}]", "static {t} {a}{shape}", "fixed"),
    "flat_cube": Form(3, 2, "{a}[({0} * {a}_height + {1}) * {a}_ld + {2}]", pitch="any"),
    "variable_cube": Form(3, 2, "{a}[{0}][{1}][{2}]", "{t} (*{r}{a})[{a}_height][{a}_ld]", "row"),
    "fixed_cube": Form(3, 1, "{a}[{0}][{1}][{2}]", "{t} (*{r}{a}){row_shape}", "fixed"),
}


def fixed_shape(array: Array) -> list[int]:
    return [max(extent) for extent in array.extents]


def extents_of(subscripts: Sequence[Index]) -> list[PerCall]:
    return [tuple(max(highest, 0) + 1 for highest in subscript.highest) for subscript in subscripts]


def fits(form: str, extents: Sequence[PerCall]) -> bool:
    if FORMS[form].pitch == "fixed":
        extents = [(max(extent),) for extent in extents]
    return volume(extents) <= MOST_ELEMENTS


def new_array(draft: Draft, stem: str, element: Type, subscripts: Sequence[Index], form: str = "") -> Array:
    extents = extents_of(subscripts)
    names = [name for name, one in FORMS.items() if one.rank == len(extents) and fits(name, extents)]
    require(names and len(draft.arrays) < MOST_ARRAYS)
    form = form or draft.random.choices(names, [FORMS[name].weight for name in names])[0]
    name = draft.name(stem) + (f"_{draft.seed}" if FORMS[form].is_global else "")
    array = Array(name, element, form, extents, draft.pick([INT, INT, INT, LONG, SIZE]), restrict=draft.chance(0.1))
    draft.arrays.append(array)
    draft.features.add(form)
    return array


def new_view(draft: Draft, stem: str, of: Type, subscripts: Sequence[Index]) -> View:
    members = [member for member, its_type in MEMBERS.items() if its_type == of]
    if members and draft.chance(0.15):
        draft.features.add("array_of_structs")
        return View(new_array(draft, stem, CELL, subscripts), draft.pick(members))
    return View(new_array(draft, stem, of, subscripts))


def access(view: View, subscripts: Sequence[Index]) -> Value:
    """Makes the array large enough."""
    array = view.array
    extents = [tuple(map(max, old, new)) for old, new in zip(array.extents, extents_of(subscripts), strict=True)]
    require(fits(array.form, extents))
    array.extents = extents
    array.signed_subscripts &= all(subscript.signed for subscript in subscripts)
    template = FORMS[array.form].access
    texts = [one.text if f"[{{{at}}}]" in template else one.operand for at, one in enumerate(subscripts)]
    return Value(template.format(*texts, a=array.name) + view.member, view.type)


def subscript_table(draft: Draft, content: str, at: Index, limits: PerCall, of: Type = INT) -> View:
    array = new_array(draft, "ix", of, [at], "vector")
    array.content, array.limits = content, tuple(max(limit, 1) for limit in limits)
    return View(array)


def distinct_subscript(draft: Draft, counter: Counter) -> Index:
    """One that differs in each iteration of the counter's loop."""
    index = counter.index
    kind = draft.random.random()
    if kind < 0.75:
        return index
    if kind < 0.85:
        return index.plus(draft.constant(draft.random.randint(1, 3)))
    if kind < 0.9:
        return index.plus(draft.offset)
    if kind < 0.95 and counter.size:
        size = counter.size
        return Index(f"{size.text} - 1 - {index.operand}", size.highest, size.signed and index.signed)
    return index.mapped(f"2 * {index.operand}", lambda highest: 2 * highest)


SUBSCRIPTS: Kinds[Index] = Kinds()


def some_index(draft: Draft, scope: Scope) -> Index:
    return draft.pick(scope.counters).index


@SUBSCRIPTS.add(16)
def affine_subscript(draft: Draft, scope: Scope) -> Index:
    return distinct_subscript(draft, draft.pick(scope.counters))


@SUBSCRIPTS.add(2)
def sum_of_counters(draft: Draft, scope: Scope) -> Index:
    return some_index(draft, scope).plus(some_index(draft, scope))


@SUBSCRIPTS.add(1)
def invariant_subscript(draft: Draft, scope: Scope) -> Index:
    return draft.pick([draft.constant(0), draft.constant(2), draft.offset])


@SUBSCRIPTS.add(2)
def divided_subscript(draft: Draft, scope: Scope) -> Index:
    index = some_index(draft, scope)
    if draft.chance(0.5):
        return index.mapped(index.operand + draft.pick([" / 2", " >> 1"]), lambda highest: highest // 2)
    return index.mapped(index.operand + draft.pick([" % 3", " & 3"]), lambda _: 3)


@SUBSCRIPTS.add(2)
def clamped_subscript(draft: Draft, scope: Scope) -> Index:
    counter = draft.pick(scope.counters)
    at = counter.index.operand
    spellings = [f"{at} > 0 ? {at} - 1 : 0", f"MAX({counter.index.as_signed} - 2, 0)"]
    if not counter.size:
        return counter.index.mapped(draft.pick(spellings), lambda highest: highest)
    size = counter.size.text
    spellings += [f"MIN({at} + 1, {size} - 1)", f"({at} + 1) % {size}", f"clampTo({at} + p, 0, {size} - 1)"]
    highest = tuple(size - 1 for size in counter.size.highest)
    return Index(draft.pick(spellings), highest, counter.size.signed and counter.index.signed)


@SUBSCRIPTS.add(0.5)
def wrapping_subscript(draft: Draft, scope: Scope) -> Index:
    draft.may_fall_back = True
    text = f"(unsigned char)({some_index(draft, scope).operand} {draft.pick(['+ 250', '- p', '* 3'])})"
    return Index(text, draft.constant(255).highest)


@SUBSCRIPTS.add(2)
def gather(draft: Draft, scope: Scope) -> Index:
    at = some_index(draft, scope)
    limits = tuple(min(max(size, 1), 200) for size in draft.pick(draft.sizes).highest)
    of = draft.pick([INT, INT, LONG, UNSIGNED, BYTE])
    table = subscript_table(draft, "Subscripts", at, limits, of)
    return Index(access(table, [at]).text, tuple(limit - 1 for limit in limits), of != UNSIGNED)


def read_at(draft: Draft, subscripts: Sequence[Index]) -> Value:
    """An element of an array that the nest does not write."""
    known = [view for view in draft.inputs if len(view.array.extents) == len(subscripts)]
    if not known or draft.chance(0.4):
        known = [new_view(draft, "in", draft.type(), subscripts)]
        draft.inputs += known
    return access(draft.pick(known), subscripts)


def read(draft: Draft, scope: Scope) -> Value:
    if draft.chance(0.55):
        counters = draft.random.sample(scope.counters, min(draft.pick([1, 2, 2, 3]), scope.depth))
        return read_at(draft, [distinct_subscript(draft, counter) for counter in counters])
    return read_at(draft, [SUBSCRIPTS.draw(draft, scope) for _ in range(draft.pick([0, 1, 1, 1, 1, 2, 2]))])


def new_output(draft: Draft, scope: Scope, of: Type, loops: Sequence[int]) -> Value:
    """An element of a new array that differs in each iteration of the loops at these depths."""
    order = draft.random.sample(loops, len(loops)) if draft.chance(0.25) else loops
    subscripts = [distinct_subscript(draft, scope.counters[depth]) for depth in order]
    view = new_view(draft, "out", of, subscripts)
    view.array.written = True
    draft.written.append(Written(view, tuple(zip(order, subscripts, strict=True))))
    if view.member:
        draft.inputs.append(View(view.array, draft.pick([member for member in MEMBERS if member != view.member])))
    return access(view, subscripts)
