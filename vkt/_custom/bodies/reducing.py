"""A reduction's snippets as functions over values, and the generator's record that calls those."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..._dtypes import DType, bool_
from ..._kernels.elementwise.planner import operand_names
from ..._kernels.elementwise.values import decode, encode
from ..._kernels.launch.interface import bits_type
from ..._kernels.reduction.shader import Reduction
from ..._vulkan.runtime import Runtime
from .library import from_bits, glsl_type, to_bits
from .parameters import Parameters, is_array
from .syntax import Snippet
from .totals import TotalType, total_type
from .translation import GENERATED, PREFIX, Translator

INDICES = ("_i", "_J", "_j")  # of the output, along the reduced axes, and in all


def reduction_of(
    runtime: Runtime,
    parameters: Parameters,
    snippets: Sequence[Snippet],
    forms: Sequence[Any],
    extras: Sequence[str],
    dtypes: dict[str, DType],
    reads: Sequence[bool],
) -> Reduction:
    """`extras` are the last operands, and `reads` says which outputs' old values may be read."""
    order = parameters.outputs + parameters.inputs
    outputs = [parameter.name for parameter in parameters.outputs]
    labels = [*(parameter.name for parameter in order), *extras]
    names = dict(zip(labels, operand_names(len(outputs), len(labels)), strict=True))
    tables = {p.name: names[p.name] for p in order if p.raw}
    sizes = {name: f"int(load_{names.get(name)}(0u))" for name in ("_in_ind", "_out_ind")}
    preamble, map_, combine, post, identity, reduce_type = snippets
    variables = dict.fromkeys("ab", reduce_type.text) | dict.fromkeys(INDICES, "int")
    translator = Translator(runtime, parameters, snippets, dtypes, tables, sizes, variables)
    total = total_type(reduce_type.text, translator)
    given = list(zip(parameters.inputs, forms, strict=False))
    arrays = [p.name for p, form in given if is_array(form) and not p.raw]
    numbers = [p.name for p, form in given if not is_array(form)]
    indices = [name for name in extras if name in INDICES]

    def value(name: str, bits: str) -> str:
        return f"{glsl_type(dtypes[name])} {PREFIX}{name} = {from_bits(bits, dtypes[name])};"

    def function(head: str, snippet: Snippet, *declared: str, totals: Sequence[str] = ()) -> str:
        """Numbers can be read everywhere, unless the `totals` hide them."""
        known = [value(x, f"load_{names[x]}(0u)") for x in numbers if x not in totals]
        if total.leaves.get("", bool_).kind == "c":
            translator.complex_names.update(totals)
        code = translator.translate(snippet, expression=True, hiding=totals)
        code = f"{code};" if snippet is post else f"return {total.conversion}({code});"
        return f"{head} {{ {' '.join([*known, *declared])} {{ {code} }} }}{GENERATED}"

    bits = [f"{bits_type(dtypes[x])} {names[x]}" for x in arrays]
    bits += [f"uvec2 {names[x]}" for x in indices]
    declared = [value(x, names[x]) for x in arrays]
    declared += [f"int {PREFIX}{x} = int({names[x]}.x);" for x in indices]
    a, b = f"{total.glsl} {PREFIX}a", f"{total.glsl} {PREFIX}b"
    results = ", ".join(f"inout {glsl_type(dtypes[y])} {PREFIX}{y}" for y in outputs)
    functions = [
        translator.translate(preamble) + GENERATED,
        function(f"{total.glsl} _map({', '.join(bits)})", map_, *declared),
        function(f"{total.glsl} _combine({a}, {b})", combine, totals=("a", "b")),
        function(f"void _post_map({a}, {results})", post, totals=("a",)),
    ]
    if identity.tokens:
        functions.append(function(f"{total.glsl} _identity()", identity))

    finish = [f"_post_map(_opened(total), {', '.join(PREFIX + y for y in outputs)});"]
    for y, is_read in reversed(list(zip(outputs, reads, strict=True))):
        name, type_ = names[y], bits_type(dtypes[y])
        old = f"load_{name}(at)" if is_read and len(forms) > len(given) else f"{type_}(0)"
        finish[:0] = f"{type_} old_{name} = {old};", value(y, f"old_{name}")
        store = "return" if name == "out" else f"{name} ="
        finish.append(f"{store} {to_bits(PREFIX + y, dtypes[y])};")
    record = _over_members(total, has_identity=bool(identity.tokens))
    library = translator.library
    return record._replace(
        map=f"return _packed(_map({', '.join(names[x] for x in arrays + indices)}));",
        finish="\n".join(finish),
        includes=tuple(library.includes),
        weight=translator.weight,
        iterations=translator.iterations,
        name=parameters.kernel,
        outputs=len(outputs),
        preamble="\n".join([*library.definitions.values(), *functions, record.preamble]),
        tables=tuple(k for k, parameter in enumerate(order) if parameter.raw),
    )


def _over_members(total: TotalType, *, has_identity: bool) -> Reduction:
    """Return the parts of a record that go between the user's type and the generator's `Total`."""
    members, parts, stores = [], [], []
    for k, (way, dtype) in enumerate(total.leaves.items()):
        members.append((f"m{k}", dtype))
        parts.append(decode(to_bits(f"value{way}", dtype), dtype))
        stores.append(f"value{way} = {from_bits(encode(f'total.m{k}', dtype), dtype)};")
    identity, both = "_packed(_identity())", "_packed(_combine(_opened(left), _opened(right)))"
    if not has_identity:  # a last member says whether a total has any elements
        zeros = ", ".join(decode(f"{bits_type(dtype)}(0)", dtype) for _, dtype in members)
        members.append(("some", bool_))
        parts.append("true")
        identity = f"Total({zeros}, false)"
        both = f"!left.some ? right : !right.some ? left : {both}"
    type_ = total.glsl
    preamble = (
        f"Total _packed({type_} value) {{ return Total({', '.join(parts)}); }}\n"
        f"{type_} _opened(Total total) {{ {type_} value; {' '.join(stores)} return value; }}"
    )
    return Reduction(tuple(members), identity, "", f"return {both};", "", preamble=preamble)
