"""Writes the bundled examples `pipeline` and `hang`: `python -m tests.core.isa.make_examples`."""

import json
from pathlib import Path

import pimviz
from pimviz.core.isa import assemble, program_from_cores

VECTOR = 128
"""The bytes of one pixel: a crossbar's 128 inputs or outputs, a byte each."""
PIXELS = 24


class Core:
    """Writes one core's instructions as PIMCOMP-NN does: each address is put in a register just before its use."""

    def __init__(self, groups=()):
        self.groups = list(groups)
        self.code = [{"op": "setbw", "ibiw": 8, "obiw": 8}]
        self.free = 0

    def buffers(self, count, size=VECTOR):
        # The hazard logic counts the byte after a range as part of it, so a gap keeps neighbours from waiting.
        starts = [self.free + index * (size + 32) for index in range(count)]
        self.free = starts[-1] + size + 32
        return starts

    def emit(self, op, rd=None, rs1=None, rs2=None, **fields):
        for register, (name, address) in enumerate((("rd", rd), ("rs1", rs1), ("rs2", rs2))):
            if address is not None:
                self.code.append({"op": "sldi", "rd": register, "imm": address})
                fields[name] = register
        self.code.append({"op": op, **fields})

    def multiply(self, target, source, group):
        self.emit("mvmul", target, source, group=group, mbiw=8)

    def add(self, target, left, right, length=VECTOR):
        self.emit("vvadd", target, left, right, len=length)

    def relu(self, target, source, length=VECTOR):
        self.emit("vrelu", target, source, len=length)

    def send(self, source, core, size=VECTOR):
        self.emit("send", rs1=source, core=core, size=size)

    def receive(self, target, core, size=VECTOR):
        self.emit("recv", target, core=core, size=size)


def _program(cores):
    return program_from_cores(
        {number: assemble(core.code) for number, core in enumerate(cores)},
        {number: core.groups for number, core in enumerate(cores)},
    )


def _stem():
    core = Core([2, 2])
    (patch,), parts = core.buffers(1, 2 * VECTOR), core.buffers(2, 2 * VECTOR)
    results = core.buffers(3, 2 * VECTOR)
    for pixel in range(PIXELS):
        result = results[pixel % 3]
        core.emit("ld", patch, pixel * 2 * VECTOR, size=2 * VECTOR)
        for group, part in enumerate(parts):
            core.multiply(part, patch + group * VECTOR, group)
        core.add(result, *parts, 2 * VECTOR)
        core.relu(result, result, 2 * VECTOR)
        core.send(result, 1)
        core.send(result + VECTOR, 2)
    return core


def _convolution(source, targets, taps, groups, pixels=PIXELS):
    """A window of `taps` pixels slides over a ring of inputs. Taps that share an array group must take turns."""
    core = Core([1] * groups)
    ring, parts, results = core.buffers(taps + 3), core.buffers(taps), core.buffers(4)
    for pixel in range(pixels):
        core.receive(ring[pixel % len(ring)], source)
        result, window = results[pixel % 4], range(min(taps, pixel + 1))
        for tap in window:
            core.multiply(parts[tap], ring[(pixel - tap) % len(ring)], tap % groups)
        for tap in window[1:]:
            core.add(parts[0], parts[0], parts[tap])
        core.relu(result, parts[0])
        for target in targets:
            core.send(result, target)
    return core


def _join():
    core = Core()
    (bias,), left, right, results = core.buffers(1), core.buffers(2), core.buffers(2), core.buffers(4)
    core.emit("ld", bias, 0x4000, size=VECTOR)
    for pixel in range(PIXELS):
        result = results[pixel % 4]
        core.receive(left[pixel % 2], 1)
        core.receive(right[pixel % 2], 2)
        core.add(result, left[pixel % 2], right[pixel % 2])
        core.add(result, result, bias)
        core.relu(result, result)
        core.send(result, 4)
    return core


def _pool():
    core = Core()
    left, right, sums, results = (core.buffers(2) for _ in range(4))
    for pixel in range(PIXELS):
        core.receive(left[pixel % 2], 5)
        core.receive(right[pixel % 2], 6)
        core.add(sums[pixel % 2], left[pixel % 2], right[pixel % 2])
        if pixel % 2:
            core.emit("vvmax", results[pixel // 2 % 2], *sums, len=VECTOR)
            core.send(results[pixel // 2 % 2], 8)
    return core


def _classifier():
    core = Core([1] * (PIXELS // 2 + 1))
    (total, scores), features, parts = core.buffers(2), core.buffers(PIXELS // 2), core.buffers(2)
    core.emit("ld", total, 0x4100, size=VECTOR)
    for group, feature in enumerate(features):
        core.receive(feature, 8)
        core.multiply(parts[group % 2], feature, group)
        core.add(total, total, parts[group % 2])
    core.relu(total, total)
    core.multiply(scores, total, PIXELS // 2)
    core.emit("vsigm", total, scores, len=VECTOR)
    core.emit("st", 0x5000, total, size=VECTOR)
    return core


def pipeline():
    """A small convolutional network, a layer to a core or two. Core 4 has too few array groups, and holds all up."""
    return _program(
        [
            _stem(),
            _convolution(0, [3], taps=3, groups=3),
            _convolution(0, [3], taps=3, groups=3),
            _join(),
            _convolution(3, [5, 6], taps=6, groups=2),
            _convolution(4, [7], taps=3, groups=3),
            _convolution(4, [7], taps=1, groups=1),
            _pool(),
            _convolution(7, [9], taps=4, groups=2, pixels=PIXELS // 2),
            _classifier(),
        ]
    )


def hang():
    """Cores 0 to 3 pass edges round a ring. Odd cores receive first, but in the last step all wait to send."""
    steps, cores = 5, [Core([1, 1]) for _ in range(4)]
    for number, core in enumerate(cores):
        tile, edge, part, result = core.buffers(4)
        core.receive(tile, 5)
        for step in range(steps):
            for _ in range(1 + (number + step) % 3):
                core.multiply(result, tile, 0)
                core.relu(tile, result)
            receives_first = number % 2 and step < steps - 1
            if receives_first:
                core.receive(edge, (number - 1) % 4)
            core.send(tile, (number + 1) % 4)
            if not receives_first:
                core.receive(edge, (number - 1) % 4)
            core.multiply(part, edge, 1)
            core.add(tile, tile, part)
        core.send(tile, 4)
    collector, loader = Core(), Core()
    for number, (gathered, loaded) in enumerate(zip(collector.buffers(4), loader.buffers(4), strict=True)):
        loader.emit("ld", loaded, number * VECTOR, size=VECTOR)
        loader.send(loaded, number)
        collector.receive(gathered, number)
        collector.emit("st", 0x1000 + number * VECTOR, gathered, size=VECTOR)
    return _program([*cores, collector, loader])


def _memory(width, read, write, energy, power, size):
    return {
        "memory_size": size,
        "data_width": width,
        "read_latency_cycle": read,
        "write_latency_cycle": write,
        "read_dynamic_energy": energy,
        "write_dynamic_energy": energy * 1.5,
        "static_power": power,
    }


def _chip(rows, columns, rob_size):
    matrix = {
        "xbar_array_count": 16,
        "xbar_size": [128, 128],
        "cell_precision": 8,
        "period": 1,
        "xbar_latency": 10,
        "xbar_read_power": 1.5,
        "adc_count": 16,
        "adc_latency_cycle": 2,
        "adc_dynamic_power": 0.25,
    }
    core = {
        "period": 1,
        "rob_size": rob_size,
        "vector_width": 32,
        "vector_latency_cycle": 4,
        "vector_alu_dynamic_energy": 3.5,
        "matrix_config": matrix,
        "local_memory_config": _memory(64, 1, 2, 4, 2, 4096),
    }
    return {
        "chip_config": {
            "core_cnt": rows * columns,
            "core_config": core,
            "global_memory_config": _memory(32, 8, 10, 40, 10, 32768),
            "network_config": {"bus_width": 32, "layout": [rows, columns], "net_config_file_path": "network.json"},
        },
        "sim_config": {"sim_mode": 1},
    }


def _network(rows, columns):
    def hops(a, b):
        return 1 + a % columns if b < 0 else abs(a // columns - b // columns) + abs(a % columns - b % columns)

    cores = range(rows * columns)
    tables = []
    for name, first, each in (("latency", 2, 2), ("energy", 10, 12)):
        lines = [
            f'  "{a}": ' + json.dumps({b: first + each * hops(a, b) for b in [*cores, -10] if b != a}) for a in cores
        ]
        tables.append(f' "{name}": {{\n' + ",\n".join(lines) + "\n }")
    return "{\n" + ",\n".join(tables) + "\n}\n"


def write(folder: Path):
    for name, program, rows, columns, rob_size in (("pipeline", pipeline(), 3, 4, 4), ("hang", hang(), 2, 3, 1)):
        (folder / name).mkdir(parents=True, exist_ok=True)
        program.save(folder / name / "program.json")
        (folder / name / "chip.json").write_text(json.dumps(_chip(rows, columns, rob_size), indent=1) + "\n")
        (folder / name / "network.json").write_text(_network(rows, columns))


if __name__ == "__main__":
    write(Path(pimviz.__file__).parent / "examples")
