"""Programs and chips for the simulator's tests: small ones written out, and seeded random ones."""

import random
from collections import defaultdict
from typing import NamedTuple

from pimviz.core.isa import Chip, assemble, program_from_cores

LOCAL, GLOBAL, MATRIX = "core_config.local_memory_config.", "global_memory_config.", "core_config.matrix_config."
ROB = "core_config.rob_size"
VECTOR_OPS = "vvadd vvsub vvmul vvdmul vvmax vvsll vvsra vavg vrelu vtanh vsigm vmv vrsu vrsl"


def op(name, **fields):
    return {"op": name, **fields}


def program(*cores, groups=(1, 1), **more):
    """Core n runs the n-th list."""
    code = {core: assemble(instructions) for core, instructions in enumerate(cores)}
    return program_from_cores(code, dict.fromkeys(code, groups), **more)


def chip(changes=None, network=None):
    """In latency mode. 16 bytes take 2 ns to read and 3 to write locally, 5 and 6 globally, and 4 on the network."""
    pairs = [(source, target) for source in range(8) for target in [*range(8), None]]
    network = network or {"latency": dict.fromkeys(pairs, 4), "energy": dict.fromkeys(pairs, 10)}
    tables = {name: defaultdict(dict) for name in network}
    for name, costs in network.items():
        for (source, target), cost in costs.items():
            tables[name][str(source)][str(-10 if target is None else target)] = cost
    plain = {"core_cnt": 16, MATRIX + "xbar_array_count": 64, "sim_config.sim_mode": 1}
    for memory, (read, write) in ((LOCAL, (2, 3)), (GLOBAL, (5, 6))):
        plain |= {memory + "read_latency_cycle": read, memory + "write_latency_cycle": write}
        plain |= {memory + "read_dynamic_energy": 10 * read, memory + "write_dynamic_energy": 10 * write}
    return Chip.from_dict({"chip_config": {}, "network": tables}).replace(plain | (changes or {}))


def looping(ns):
    return {"sim_config.sim_mode": 0, "sim_config.sim_time": ns / 1e6}


class Case(NamedTuple):
    code: dict
    groups: dict
    chip: Chip
    network: dict

    @property
    def program(self):
        return program_from_cores({core: assemble(code) for core, code in self.code.items()}, self.groups)


def random_case(seed, may_hang=True, may_loop=True):
    """Short waits and few addresses, so that ties and hazards are the common case."""
    rng = random.Random(seed)
    cores = sorted(rng.sample(range(12), rng.choice([1, 2, 3, 5, 9])))
    groups = {core: [rng.randint(1, 3) for _ in range(rng.randint(1, 5))] for core in cores}
    code = {core: [op("setbw", ibiw=8, obiw=16)] * (rng.random() < 0.9) for core in cores}
    for _ in range(rng.randint(0, 22 * len(cores))):
        core, other = rng.choice(cores), rng.choice(cores)
        kind = rng.random()
        if kind < 0.1 and core != other:
            code[core].append(_operands(rng, "send", core=other))
            code[other].append(_operands(rng, "recv", core=core))
        elif kind < 0.15:
            count = rng.randint(0, 3)
            code[core] += [op("sync", core=other, event_register=core)] * count
            code[other].append(op("wait", event_register=core, wait_value=count))
        else:
            code[core].append(_local_instruction(rng, len(groups[core])))
    for core in cores:
        code[core] += [_operands(rng, "vrelu")] * bool(code[core])
    if may_hang and rng.random() < 0.2:
        fault = rng.choice([op("nop"), op("sldi"), op("recv", core=cores[0]), op("wait", wait_value=9)])
        victim = code[rng.choice(cores)]
        victim.insert(rng.choice([len(victim), len(victim) // 2]), fault)
    pairs = [(source, target) for source in cores for target in [*cores, None]]
    costs = rng.choice([[0], [0, 1, 2], [0.4, 1.5, 7], [4, 60]])
    network = {name: {pair: rng.choice(costs) for pair in pairs} for name in ("latency", "energy")}
    mode = looping(rng.choice([2, 300, 700.5])) if may_loop and rng.random() < 0.25 else {}
    return Case(code, groups, chip(_random_keys(rng) | mode, network), network)


def _operands(rng, name, **fields):
    registers = {field: rng.choice([0, 1, 2, 3, 31]) for field in ("rd", "rs1", "rs2")}
    lengths = {field: rng.choice([0, 1, 16, 40]) for field in ("len", "size")}
    offset = {"offset_select": rng.randrange(8), "offset_value": rng.choice([0, 0, 2, 4, 6, 65, -9])}
    return op(name, **registers, **lengths, **offset, **fields)


def _local_instruction(rng, groups):
    kind = rng.random()
    if kind < 0.4:
        name = rng.choice(["sldi", "sldi", "sldi", "sld", "sadd", "ssub", "smul", "saddi", "smuli"])
        return _operands(rng, name, imm=rng.choice([0, 1, -1, 2, 3, 16, 64, 300, 5000]))
    if kind < 0.43:
        return op("setbw", ibiw=rng.choice([0, 4, 8, 9]), obiw=rng.choice([8, 32]))
    if kind < 0.65:
        return _operands(rng, "mvmul", group=rng.randrange(groups), mbiw=rng.choice([3, 8]))
    return _operands(rng, rng.choice(VECTOR_OPS.split() if kind < 0.8 else ["ld", "st", "lldi", "lmv"]))


def _random_keys(rng):
    choices = {
        "core_config.period": [1, 1, 1, 2, 1.25],
        ROB: [1, 2, 3, 8, 1000],
        "core_config.vector_latency_cycle": [0, 1, 4],
        MATRIX + "xbar_size": [(4, 8), (16, 16)],
        MATRIX + "dac_count": [4, 16],
        MATRIX + "dac_resolution": [1, 4, 8],
        MATRIX + "adc_count": [4, 16],
        MATRIX + "period": [1, 1, 0.78125],
        MATRIX + "xbar_latency": [0, 2, 9],
        MATRIX + "pipeline_mode": [True, False],
        "network_config.bus_width": [16, 64],
    }
    for memory in (LOCAL, GLOBAL):
        choices |= {memory + "data_width": [16, 256], memory + "period": [1, 1, 0.5, 0.3333]}
        choices |= {memory + "read_latency_cycle": [0, 1, 2], memory + "write_latency_cycle": [0, 1, 3]}
    if rng.random() < 0.5:
        choices |= {key: [0, 0.5, 1.3, 7] for key in chip() if key.endswith(("_power", "_energy"))}
    return {key: rng.choice(values) for key, values in choices.items()}
