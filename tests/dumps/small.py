"""Dumps written by hand in a few lines, for cases that the generator does not make."""

import re

from pimviz.core.ir import parse_ir

FIRST_LINE = 6
"""The line of the first op of `body`."""


def one_core(arguments, output, body, weights="", constants=""):
    """A dump of one core. `arguments` become `%in0`, `%in1`… and are loaded into `%a`, `%b`…; `%r` is stored.

    Types are written short, as in "2x3xf32". In `body`, `<2x3xf32>` stands for that memref type.
    """
    declared = ", ".join(f"%in{k}: <{each}>" for k, each in enumerate(arguments))
    loads = " ".join(
        f"%{'abc'[k]} = memref.alloc() : <{each}> " + copy("hd", f"%{'abc'[k]}", each, f"%in{k}", each)
        for k, each in enumerate(arguments)
    )
    text = f"""module {{ {constants}
func.func @main({declared}) -> <{output}> {{
%out = memref.alloc() : <{output}> {weights}
pim.core({"%w" if weights else ""}) {{coreId = 0 : i32}} {{
{loads} %r = memref.alloc() : <{output}>
{body.strip()}
{copy("dh", "%out", output, "%r", output)}
pim.halt
}}
return %out : <{output}>
}} }}
"""
    return parse_ir(re.sub(r"(?<![\w>])<(?=\d|f|i)", "memref<", text))


def copy(way, dest, dest_type, source, source_type):
    """A copy of all of the source, between the host and a core. It is in generic form, so a line may hold several."""
    *shape, element = source_type.split(",")[0].split("x")
    size = max(1, int(re.search(r"\d+", element)[0]) // 8)
    for each in shape:
        size *= int(each)
    offsets = {"hd": ("deviceTargetOffset", "hostSourceOffset"), "dh": ("hostTargetOffset", "deviceSourceOffset")}[way]
    attributes = f"{{{offsets[0]} = 0, {offsets[1]} = 0, size = {size}}}"
    return f'"pim.memcp_{way}"({dest}, {source}) {attributes} : (<{dest_type}>, <{source_type}>) -> ()'


def weight(shape, data):
    """The `weights` and `constants` of `one_core` for one weight, whose `data` is an attribute or an array."""
    data = data if isinstance(data, str) else f"dense<{data.tolist()}>"
    return {
        "weights": f'%w = "memref.get_global"() {{name = @w}} : () -> <{shape}>',
        "constants": f'memref.global "private" constant @w : <{shape}> = {data}',
    }
