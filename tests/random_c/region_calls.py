"""Statements that run nests: alone, in chains, and in time loops."""

import re
from collections.abc import Mapping, Sequence

from model import Lines, require
from region_model import MOST_DEPTH, NEST_STATEMENTS, Manner, Place, RegionDraft
from region_nests import BY_NAME, FORMS, IDIOMS, STENCILS, THROUGH_ROWS, VARIATIONS, Form

SHARE_OF_OVERLAPS = 0.06


def is_allowed(draft: RegionDraft, form: Form) -> bool:
    return form.is_plain or draft.manner is not Manner.QUIET


def vocabulary(draft: RegionDraft) -> list[Form]:
    """Inline nests are new kernels anyway, so they may have any form."""
    return [form for form in (FORMS if draft.inlines_nests else draft.forms) if is_allowed(draft, form)]


def shows_dependence(form: Form, values: Mapping[str, str]) -> bool:
    """Whether the text of an inline nest might prove one, which would be an error."""
    texts = {name: values[name] for name in form.operands if name in ("o", "a", "b", "cell")}
    written = texts.pop("o" if "o" in texts else "cell", "")
    if form.in_place and texts.get("a") == written:
        del texts["a"]
    others = set(re.findall(r"\w+", " ".join([*texts.values(), values["k"]])))
    return any(name in others for name in re.findall(r"[a-z]\w*", written))


def run(draft: RegionDraft, place: Place, form: Form, arrays: Sequence[str], **others: str) -> Lines:
    """One statement, with `arrays` for $o, $a and $b as far as the form has them. An `o` in `others` stays apart."""
    names = [name for name in form.operands if name in "oab"]
    values = dict(zip(names, arrays, strict=False))
    if draft.manner is not Manner.QUIET and names and "o" not in others and draft.chance(SHARE_OF_OVERLAPS):
        values[names[-1]] = draft.pick([draft.any_array(place), values[names[0]]])
        draft.features.add("overlap")
    target = draft.pick(place.scalars)
    cell = f"&{target}" if draft.manner is Manner.QUIET or draft.chance(0.6) else f"&{draft.element(place)}"
    values = values | {"cell": cell, "k": draft.number(place), "s": target} | others
    draft.features.add(f"nest {form.name}")
    if draft.inlines_nests and draft.chance(0.5) and not shows_dependence(form, values):
        draft.features.add("inline")
        if "s" in form.operands and values["k"] == target:
            values["k"] = "1U"
        return form.inline(values | {name: draft.pick(choices) for name, choices in VARIATIONS.items()})
    draft.definitions[form.name] = form.definition()
    return [f"{values['s']} = {form.call(values)};" if "s" in form.operands else f"{form.call(values)};"]


def define_all(draft: RegionDraft, place: Place, array: str) -> Lines:
    """Gives the first values to an array that is not yet among those of the place."""
    forms = [form for form in vocabulary(draft) if form.is_total] or [BY_NAME["scale"]]
    return run(draft, place, draft.pick(forms), [array, *map(draft.slice_of, draft.apart(place, 2))], o=array)


@NEST_STATEMENTS.add(3)
def chain(draft: RegionDraft, place: Place) -> Lines:
    """Most nests read what the one before has written."""
    lines: Lines = []
    views = [draft.slice_of(array) for array in draft.apart(place, 3)]
    for _ in range(draft.random.randint(1, 4 if draft.inlines_nests else 2)):
        form = draft.pick(vocabulary(draft))
        if form.in_place and draft.chance(0.4):
            lines += run(draft, place, form, [views[1], *views[1:]])
        elif "o" in form.operands:
            lines += run(draft, place, form, views)
            views = [views[2], views[0], views[1]] if draft.chance(0.8) else [views[2], views[1], views[0]]
        else:
            lines += run(draft, place, form, views[1:])
    return lines


@NEST_STATEMENTS.add(4)
def idiom(draft: RegionDraft, place: Place) -> Lines:
    text = draft.pick(IDIOMS if draft.inlines_nests else draft.idioms)
    calls = [(BY_NAME[name], letters) for name, *letters in map(str.split, text.split(";"))]
    require(all(is_allowed(draft, form) for form, _ in calls))
    require(len(place.arrays) > 3 or not any("v" in letters for _, letters in calls))
    arrays = dict(zip("xyzv", map(draft.slice_of, draft.apart(place, 4)), strict=True))
    return [line for form, letters in calls for line in run(draft, place, form, [arrays[each] for each in letters])]


@NEST_STATEMENTS.add(2)
def sweeps(draft: RegionDraft, place: Place) -> Lines:
    """Time steps between two arrays, which the host seldom interrupts."""
    require(place.depth < MOST_DEPTH - 1)
    now, later, step = draft.name("now"), draft.name("next"), draft.name("t")
    first, second, third = map(draft.slice_of, draft.apart(place, 3))
    inside = place.deeper(counter=step).deeper().deeper()
    body = run(draft, inside, draft.pick(STENCILS if draft.inlines_nests else draft.stencils), [later, now])
    if draft.chance(0.3):
        form = draft.pick(vocabulary(draft))
        arrays = [later, later, third] if form.in_place else [third, later, now]
        body += run(draft, inside, form, arrays if "o" in form.operands else arrays[1:])
    if draft.manner is not Manner.QUIET and draft.chance(0.4):
        edge = f"{later}[{draft.index(inside)}]"
        body += [f"if ({step} % {draft.pick([1, 3, 4])} == 0)", draft.pick([f"note({edge});", f"{edge} = {step};"])]
    header = f"for (int {step} = 0; {step} < {draft.random.randint(3, 9)}; ++{step}) {{"
    start = f"unsigned *{now} = {first}, *{later} = {second};"
    return ["{", start, header, *body, f"EXCHANGE(unsigned*, {now}, {later});", "}", "}"]


@NEST_STATEMENTS.add(0.8)
def halves(draft: RegionDraft, place: Place) -> Lines:
    """Slices of one array that adjoin, or just overlap."""
    require(draft.manner is not Manner.QUIET)
    array = draft.pick([array for array in place.arrays if array.is_roomy]).text
    views = draft.random.sample([array, f"({array} + {draft.pick(['n', 'n', 'n - 1', 'w', '1'])})"], 2)
    return run(draft, place, draft.pick(vocabulary(draft)), [*views, views[1]])


@NEST_STATEMENTS.add(0.4)
def compound_assignment(draft: RegionDraft, place: Place) -> Lines:
    """C loads the target only after the call, which may have changed it."""
    require(draft.manner is not Manner.QUIET)
    form = BY_NAME[draft.pick(["leftovers", "scan"])]
    draft.definitions[form.name] = form.definition()
    written, read = (array.text for array in draft.apart(place, 2))
    call = form.call({"o": written, "a": read, "s": draft.number(place)})
    return [f"{draft.pick([written, written, read])}[{draft.index(place)}] {draft.pick(['+=', '^=', '='])} {call};"]


@NEST_STATEMENTS.add(0.3)
def reduction_into_element(draft: RegionDraft, place: Place) -> Lines:
    require(draft.manner is not Manner.QUIET)
    written, read = (array.text for array in draft.apart(place, 2))
    return run(draft, place, BY_NAME["addUp"], [read], s=f"{written}[{draft.index(place)}]")


@NEST_STATEMENTS.add(0.2)
def literal_operand(draft: RegionDraft, place: Place) -> Lines:
    """The literal dies with its block, while the nest may still wait."""
    require(draft.manner is Manner.WILD)
    cell = draft.name("cell")
    start = f"unsigned* {cell} = (unsigned[]){{{draft.value(place)}, 0}};"
    return [
        "{",
        start,
        *run(draft, place, BY_NAME["scaleBy"], [each.text for each in draft.apart(place, 2)], cell=cell),
        "}",
    ]


@NEST_STATEMENTS.add(0.3)
def row_pointers(draft: RegionDraft, place: Place) -> Lines:
    require(draft.manner is Manner.WILD)
    rows = draft.name("rows")
    written, read = map(draft.slice_of, draft.apart(place, 2))
    row = draft.pick(["y", "(h - 1 - y)", "(y + 2) % h", "y / 2"])
    setup = [f"unsigned* {rows}[h];", f"for (int y = 0; y < h; ++y) {rows}[y] = {written} + {row} * w;"]
    return ["{", *setup, *run(draft, place, THROUGH_ROWS, [read], rows=rows), "}"]
