"""Short ways to write small dumps."""

from pimviz.core.ir import line_numbers, parse_ir

CONSTANTS = "\n".join(f"%c{n} = arith.constant {n} : index" for n in range(9))


def function(body, arguments="", before=""):
    """A dump of one function, in which %c0 to %c8 are defined."""
    return parse_ir(f"{before}\nfunc.func @main({arguments}) {{\n{CONSTANTS}\n{body}\nreturn\n}}\n")


def cores(*bodies, arguments="%in: memref<32xf32>, %out: memref<32xf32>"):
    return function("".join(f"pim.core() coreId {n} {{\n{body}\n}}\n" for n, body in enumerate(bodies)), arguments)


def line_of(dump, text):
    """The number of the one line that has the text."""
    (line,) = [n for n in line_numbers(dump) if text in dump.line(n)]
    return line


def alloc(name, shape="32"):
    return f"{name} = memref.alloc() : memref<{shape}xf32>\n"


def loaded(name):
    """A local buffer of 32 elements, filled from the host."""
    return f"{alloc(name)}pim.memcp_hd({name}, %in) {{size = 128}}\n"


def stored(name, size=128):
    return f"pim.memcp_dh(%out, {name}) {{size = {size}}}\n"


def part(name, source, offset, size, step=1):
    """A subview of a buffer of 32 elements."""
    result = f"memref<{size}xf32, strided<[{step}], offset: ?>>"
    return f"{name} = memref.subview {source}[{offset}] [{size}] [{step}] : memref<32xf32> to {result}\n"
