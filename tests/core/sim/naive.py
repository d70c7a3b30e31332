"""The timing model read literally, in plain Python: every core on every edge, and each worker a generator.

It shares no code with the engine and skips nothing, so it checks the engine's shortcuts.
"""

import math
from collections import defaultdict, deque
from types import SimpleNamespace

SCALARS = {"sldi", "sld", "sadd", "ssub", "smul", "saddi", "smuli"}
TWO_INPUTS = {"vvadd", "vvsub", "vvmul", "vvdmul", "vvmax", "vvsll", "vvsra"}
RESIZING = {"vvmul", "vvsll", "vvsra", "vtanh", "vsigm", "vrsu", "vrsl"}
TRANSFERS = {"ld", "st", "lldi", "lmv", "send", "recv", "wait", "sync"}
MOMENTS = ["decode_ns", "dispatch_ns", "start_ns", "end_ns", "commit_ns"]
SLEEP, CLOCK = "sleep", "clock"


def ps(ns):
    return math.floor(ns * 1000 + 0.5)


class Heap:
    def __init__(self):
        self.items = [None]

    def push(self, time, who):
        items = self.items
        items.append((time, who))
        at = len(items) - 1
        while at > 1 and items[at][0] < items[at // 2][0]:
            items[at], items[at // 2], at = items[at // 2], items[at], at // 2

    def pop(self):
        items = self.items
        root, items[1] = items[1], items[-1]
        items.pop()
        at = 1
        while 2 * at < len(items):
            child = min(range(2 * at, min(2 * at + 2, len(items))), key=lambda place: items[place][0])
            if items[child][0] >= items[at][0]:
                break
            items[at], items[child], at = items[child], items[at], child
        return root[1]


class Memory:
    def __init__(self, model, section):
        self.model, self.section, self.free_at = model, section, 0

    def access(self, way, size):
        chip, section = self.model.chip, self.section
        beats = -(-size // chip[f"{section}.data_width"])
        self.model.pj += beats * chip[f"{section}.{way}_dynamic_energy"]
        ns = beats * chip[f"{section}.{way}_latency_cycle"] * chip[f"{section}.period"]
        self.free_at = max(self.model.now, self.free_at) + ps(ns)
        return self.free_at


class Core:
    def __init__(self, model, number, code, groups):
        self.model, self.number, self.groups = model, number, groups
        self.code = [defaultdict(int, instruction) for instruction in code]
        self.memory = Memory(model, "core_config.local_memory_config")
        self.registers, self.counters, self.widths = [0] * 33, [0] * 32, (0, 0)
        self.pc, self.rounds, self.finish = 0, int(len(code) == 1), None if code else 0
        self.decode = self.dispatch = self.matrix = self.transfer = self.listening = self.awaited = None
        self.rob, self.events, self.busy, self.released, self.queue, self.queue_moved = [], [], {}, [], [], False
        self.outbox, self.port_is_idle, self.offers = deque(), True, set()
        self.last_write, self.wrote, self.executed = (0, 0), False, None
        self.selection, self.values = (0, 0, 0, False), (0,) * 5
        self.pay("reg_file_read", "reg_file_write", *["inst_fetch"] * bool(code))

    def key(self, name):
        return self.model.chip[f"core_config.{name}"]

    def pay(self, *parts):
        self.model.pj += sum(self.key("period") * self.key(f"{part}_dynamic_power") for part in parts)

    def edge(self):
        now, held, started = self.model.now, self.dispatch, []
        advances = len(self.rob) < self.key("rob_size") and not (held and self.is_held(held))
        if self.matrix and self.matrix.unit not in self.busy:
            started, self.matrix = [self.matrix], None
        if advances and held:
            held.dispatch_ns = now
            self.rob.append(held)
            if held.op == "mvmul":
                self.matrix = held
            elif held.op != "nop":
                started.insert(0, held)
        for event in started:
            self.start(event)
        for event in self.released:
            event.commit_ns = now
        while self.rob and self.rob[0].commit_ns is not None:
            if self.rob.pop(0).pc == len(self.code) - 1 and not self.model.loops:
                self.finish = now
        before = self.last_write, self.selection
        self.scalar()
        if advances:
            self.shift()
        self.pay_for_wires(before)
        self.release()

    def is_held(self, event):
        def meet(reader, writer):
            return any(a <= b + m and b <= a + n for a, n in reader.reads for b, m in writer.writes)

        if any(other.commit_ns is None and (meet(event, other) or meet(other, event)) for other in self.rob):
            return True
        return bool(self.matrix and self.matrix.unit in self.busy) if event.op == "mvmul" else event.unit in self.busy

    def pair(self, register):
        return self.registers[register], self.registers[register + 1]

    def scalar(self):
        event, executed = self.decode, None
        if event and event.op in SCALARS:
            f = event.fields
            a, b = self.registers[f["rs1"]], self.registers[f["rs2"]]
            executed = (event.pc, a, b, event.op == "sld" and self.pair(f["rs1"]))
            results = {"sldi": f["imm"], "sld": 0, "sadd": a + b, "ssub": a - b, "smul": a * b}
            value = (results | {"saddi": a + f["imm"], "smuli": a * f["imm"]})[event.op]
            write = (0 if event.op == "sld" else f["rd"], (value + 2**31) % 2**32 - 2**31)
            self.pay(*["scalar"] * (executed != self.executed), *["reg_file_write"] * (write != self.last_write))
            self.registers[write[0]], self.last_write = write[1], write
        self.executed = executed

    def shift(self):
        event, self.dispatch, self.decode = self.decode, None, None
        if event and event.op == "setbw":
            self.widths = event.fields["ibiw"], event.fields["obiw"]
        elif event and event.op not in SCALARS:
            event.ibiw, event.ib, event.ob = self.widths[0], *(-(-bits // 8) for bits in self.widths)
            event.unit = event.fields["group"] if event.op == "mvmul" else "vector" if event.op[0] == "v" else event.op
            event.unit = "transfer" if event.op in TRANSFERS else event.unit
            event.reads, event.writes = self.ranges(event)
            self.dispatch = event
        if self.pc == len(self.code):
            return
        f, old = self.code[self.pc], self.pc
        self.decode = SimpleNamespace(pc=old, op=f["op"], fields=f, ended_by=None, **dict.fromkeys(MOMENTS))
        self.decode.decode_ns = self.model.now
        self.events.append(self.decode)
        self.pay("inst_decode", "inst_decode_offset")
        if f["op"] != "nop":
            self.selection = (f["rd"], f["rs1"], f["rs2"], f["op"] in ("sld", "ld", "st"))
        self.pc = (old + 1) % len(self.code) if self.model.loops else old + 1
        if self.pc not in (old, len(self.code)):
            self.pay("inst_fetch")
            self.rounds += self.pc == len(self.code) - 1

    def pay_for_wires(self, before):
        self.pay(*["reg_file_read"] * ((before != (self.last_write, self.selection)) + self.wrote))
        self.wrote = before[0] != self.last_write
        rd, rs1, rs2, is_wide = self.selection
        r = self.registers
        pairs = [(high << 32) + low % 2**32 for high, low in (self.pair(rd), self.pair(rs1))]
        values = (0, 0, r[rs2], *pairs) if is_wide else (r[rd], r[rs1], r[rs2], 0, 0)
        if self.decode and values != self.values:
            self.pay("inst_decode", "inst_decode_offset")
        self.values = values

    def release(self):
        def has_ended(event):
            return event.ended_by is not None and event.ended_by < self.model.ticks

        self.released = [event for event in self.busy.values() if has_ended(event) and event.op != "mvmul"]
        self.busy = {unit: event for unit, event in self.busy.items() if not has_ended(event)}
        self.queue_moved = bool(self.queue) and (has_ended(self.queue[0]) or self.queue_moved)
        if self.queue_moved:
            self.released.append(self.queue.pop(0))

    def outputs(self, event):
        bits = self.key("matrix_config.xbar_size")[1] * self.key("matrix_config.cell_precision")
        return bits // event.fields["mbiw"] * self.groups[event.fields["group"]]

    def ranges(self, event):
        f, op, ib, ob = event.fields, event.op, event.ib, event.ob
        rd, rs1, rs2 = (self.registers[f[name]] for name in ("rd", "rs1", "rs2"))
        n, size, v = f["len"], f["size"], f["offset_value"]
        od, oa, o2 = v * (f["offset_select"] & 1), v * bool(v & 2), v * bool(v & 4)
        a, b = (rs1 + oa * ib, n * ib), (rs2 + o2 * ib, n * ib)
        if op == "mvmul":
            return [(rs1, self.key("matrix_config.xbar_size")[0] * ib)], [(rd, self.outputs(event) * ob)]
        table = {
            "vvadd vvsub vvmax": ([a, b], [(rd + od * ib, n * ib)]),
            "vvmul vvsll vvsra": ([a, b], [(rd + od * ob, n * ob)]),
            "vvdmul": ([a, b], [(rd, n * ob)]),
            "vavg": ([a], [(rd, ob)]),
            "vrelu": ([a], [(rd + od * ib, n * ob)]),
            "vtanh vsigm": ([a], [(rd + od * ob, n * ob)]),
            "vrsu vrsl": ([a, (rs2, n * ib)], [(rd + od * ob, n * ob)]),
            "vmv wait sync nop": ([], []),
            "ld": ([], [(od, size)]),
            "st": ([(oa, size)], []),
            "lldi": ([], [(rd + od, 1)]),
            "lmv": ([(rs1 + oa, size)], [(rd + od, size)]),
            "send": ([(rs1 + oa, size)], []),
            "recv": ([], [(rd + od, size)]),
        }
        return next(ranges for ops, ranges in table.items() if op in ops.split())

    def start(self, event):
        def work():
            yield from {"vector": self.vector, "transfer": self.move}.get(event.unit, self.multiply)(event)
            event.end_ns, event.ended_by = self.model.now, self.model.ticks
            if event.op == "mvmul":
                self.queue.append(event)

        self.busy[event.unit], event.start_ns = event, self.model.now
        self.model.ready.append(worker := work())
        if event.unit == "transfer":
            self.transfer = worker

    def vector(self, event):
        n = event.fields["len"]
        done = [self.memory.access("read", n * event.ib) for _ in range(1 + (event.op in TWO_INPUTS))][-1]
        passes = -(-n // self.key("vector_width"))
        parts = ("alu", "reg_read", "reg_read", "reg_write")
        self.model.pj += passes * sum(self.key(f"vector_{part}_dynamic_energy") for part in parts)
        yield done + ps(passes * self.key("vector_latency_cycle"))
        yield self.memory.access("write", n * (event.ob if event.op in RESIZING else event.ib))

    def multiply(self, event):
        def m(name):
            return self.key(f"matrix_config.{name}")

        def e(part):
            return m("period") * m(f"{part}_dynamic_power") * m(f"{part}_latency_cycle")

        rows, columns = m("xbar_size")
        steps, scans = (event.ibiw // m("dac_resolution")) * (rows // m("dac_count")), columns // m("adc_count")
        front = m("dac_latency_cycle") + math.ceil(m("xbar_latency") / m("period")) + m("sample_hold_latency_cycle")
        adc, after = m("adc_latency_cycle"), m("shift_adder_latency_cycle") + m("output_buffer_latency_cycle")
        back = adc + after + (scans - 1) * max(adc, after)
        cycles = front + back + (steps - 1) * max(front, back) if m("pipeline_mode") else (front + back) * steps
        front_pj = e("dac") * m("dac_count") + m("xbar_read_power") * m("xbar_latency") + e("sample_hold") * columns
        back_pj = scans * (e("adc") * m("adc_count") + e("shift_adder") + e("output_buffer"))
        self.model.pj += self.groups[event.unit] * steps * (front_pj + back_pj)
        yield self.memory.access("read", 8 * rows * event.ib) + ps(cycles * m("period"))
        yield self.memory.access("write", self.outputs(event) * event.ob)

    def move(self, event):
        f, access = event.fields, self.memory.access
        if event.op in ("lldi", "lmv"):
            if event.op == "lmv":
                access("read", f["len"])
            yield access("write", f["len"])
        elif event.op == "ld":
            self.post("load", None, 1, f)
            yield SLEEP
            yield access("write", f["size"])
        elif event.op == "st":
            yield access("read", f["size"])
            self.post("store", None, f["size"], f)
            yield SLEEP
        elif event.op == "send":
            self.post("offer", f["core"], 1, f)
            yield SLEEP
            yield access("read", f["size"])
            self.post("data", f["core"], f["size"], f)
        elif event.op == "recv":
            self.listening = f["core"]
            if f["core"] in self.offers:
                self.offers.remove(f["core"])
                self.post("accept", f["core"], 1, f)
            yield SLEEP
            self.listening = None
            yield access("write", f["size"])
        elif event.op == "sync":
            self.post("signal", f["core"], 1, f)
            yield self.model.now + self.model.period
        else:
            if self.counters[f["event_register"]] < f["wait_value"]:
                self.awaited = f
                yield SLEEP
            self.counters[f["event_register"]] -= f["wait_value"]

    def post(self, *message):
        self.outbox.append(message)
        if self.port_is_idle:
            self.port_is_idle = False
            self.model.ready.append(self.port())

    def port(self):
        model = self.model
        while self.outbox:
            kind, number, size, f = self.outbox.popleft()
            flits, link = -(-size // model.chip["network_config.bus_width"]), (self.number, number)
            model.pj += flits * model.network["energy"][link]
            yield model.now + ps(math.floor(flits * model.network["latency"][link]))
            target = model.cores.get(number)
            if target is None:
                yield model.memory.access("read" if kind == "load" else "write", f["size"])
                model.ready.append(self.transfer)
                continue
            if kind == "offer" and target.listening == self.number:
                target.post("accept", self.number, 1, f)
            elif kind == "offer":
                target.offers.add(self.number)
            elif kind == "signal":
                target.counters[f["event_register"]] += 1
                if (w := target.awaited) and target.counters[w["event_register"]] >= w["wait_value"]:
                    target.awaited = None
                    model.ready.append(target.transfer)
            else:
                model.ready.append(target.transfer)
            yield model.now + (1000 if kind == "offer" else 0)
        self.port_is_idle = True


class Model:
    """`network` maps "latency" and "energy" to {(source, target): cost}, with `None` for global memory."""

    def __init__(self, code, groups, chip, network):
        self.chip, self.network, self.now, self.ticks, self.pj = chip, network, 0, 0, 0.0
        self.period, self.loops = ps(chip["core_config.period"]), chip["sim_config.sim_mode"] == 0
        self.memory = Memory(self, "global_memory_config")
        self.cores = {number: Core(self, number, code[number], groups[number]) for number in sorted(code)}
        self.timers, self.ready, self.deferred = Heap(), deque(), []
        self.timers.push(self.period, CLOCK)

    def unfinished(self):
        return [number for number, core in self.cores.items() if core.finish is None]

    def run(self):
        end = ps(self.chip["sim_config.sim_time" if self.loops else "sim_config.latency_timeout_ms"] * 1e6)
        quiet = 0  # Edges since the last fetch or the last worker. Nothing that is going to move stays quiet for long.
        while self.unfinished() and self.timers.items[1][0] < end and (self.loops or quiet < 50):
            fetched = sum(len(core.events) for core in self.cores.values())
            self.instant()
            is_quiet = len(self.timers.items) == 2 and fetched == sum(len(core.events) for core in self.cores.values())
            quiet = quiet + 1 if is_quiet else 0
        self.length = end if self.loops else self.now
        statics = "inst_fetch inst_decode inst_decode_offset reg_file scalar vector_alu vector_reg transfer"
        each = sum(self.chip[f"core_config.{part}_static_power"] for part in statics.split())
        each += self.chip["core_config.local_memory_config.static_power"]
        self.pj += (each * len(self.cores) + self.chip["global_memory_config.static_power"]) * self.length / 1000
        return self

    def instant(self):
        self.now, due = self.timers.items[1][0], []
        while len(self.timers.items) > 1 and self.timers.items[1][0] == self.now:
            due.append(self.timers.pop())
        for worker in due:
            self.resume(worker)
        if CLOCK in due:
            for core in self.cores.values():
                core.edge()
        while self.ready or (self.deferred and self.unfinished()):
            if not self.ready:
                self.ready, self.deferred = deque(reversed(self.deferred)), []
            self.resume(self.ready.popleft())

    def resume(self, worker):
        if worker == CLOCK:
            self.ticks += 1
            self.timers.push(self.now + self.period, CLOCK)
        elif (until := next(worker, SLEEP)) == self.now:
            self.deferred.append(worker)
        elif until != SLEEP:
            self.timers.push(until, worker)
