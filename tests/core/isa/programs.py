"""Short programs for tests."""

import json
import random

from pimviz.core.isa import assemble, program_from_cores
from pimviz.core.isa.opcodes import FIELD_RANGES, FIELDS_OF, OP_NAMES, Op

WIDTHS = {"op": "setbw", "ibiw": 8, "obiw": 8}


def op(name, rd=None, rs1=None, rs2=None, **fields):
    """The instruction, after an `sldi` for each of the values that its registers are to hold."""
    given = {key: value for key, value in (("rd", rd), ("rs1", rs1), ("rs2", rs2)) if value is not None}
    registers = {key: ("rd", "rs1", "rs2").index(key) for key in given}
    loads = [{"op": "sldi", "rd": registers[key], "imm": value} for key, value in given.items()]
    return [*loads, {"op": name, **registers, **fields}]


def program(*cores, groups=(1,), **more):
    """Each core is a list of instructions, or of lists of them."""
    flat = [[one for part in core for one in (part if isinstance(part, list) else [part])] for core in cores]
    code = dict(enumerate(map(assemble, flat)))
    return program_from_cores(code, dict.fromkeys(code, groups), **more)


def document(*cores, **config):
    """What a program file holds."""
    groups = {f"core{core}": [1, 2] for core in range(len(cores))}
    named = {f"core{core}": code for core, code in enumerate(cores)}
    return {"config": {"core_cnt": len(cores), "array_group_map": groups, **config}, **named}


def write(path, data, **options):
    path.write_text(data if isinstance(data, str) else json.dumps(data, **options))
    return path


def random_instructions(seed, count):
    """Every op, with any values that are in range, for core 0 or 1 of a `document`."""
    rng = random.Random(seed)
    ranges = FIELD_RANGES | {"core": (0, 1), "group": (0, 1), "mbiw": (1, 255)}
    instructions = []
    for _ in range(count):
        code = rng.choice([code for code in Op if code != Op.VSOFTMAX])
        fields = {name: rng.choice([*ranges[name], rng.randint(*ranges[name])]) for name in FIELDS_OF[code]}
        if "offset_select" in fields:
            fields["offset"] = {name: fields.pop(name) for name in ("offset_select", "offset_value")}
        members = [*fields.items(), ("op", OP_NAMES[code])]
        instructions.append(dict(rng.sample(members, len(members))))
    return instructions
