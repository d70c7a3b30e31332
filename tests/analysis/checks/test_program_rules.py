import dataclasses
import random

import numpy as np
import pytest

from pimviz import check, example, read_chip, simulate
from pimviz.analysis.checks import program as rules
from pimviz.analysis.checks.program_memory import MemorySubject
from pimviz.core.isa import code_of, default_chip
from pimviz.core.isa.addresses import addresses
from tests.core.isa.programs import WIDTHS, op, program
from tests.shared import CORPUS, needs_corpus

SIZES = {"core_cnt": 4, "core_config.local_memory_config.memory_size": 4096}
CHIP = dataclasses.replace(default_chip().replace(SIZES), assumed=False)
OVERLAPPING = CHIP.replace({"core_config.rob_size": 8})
FILL = op("lldi", 0, len=512)


def found(*cores, chip=CHIP, **more):
    """Each finding as "rule core:op", for cores that start with `setbw` and with 512 bytes written."""
    made = program(*([WIDTHS, FILL, *core] for core in cores), **more)
    findings = check(made, chip).dropna(subset="pc")
    return [
        f"{f.rule} {f.core}:{code_of(made).text(code_of(made).rows(f.core).start + f.pc).split()[0]}"
        for f in findings.itertuples()
    ]


def send(core, size=8):
    return op("send", rs1=0, core=core, size=size)


def recv(core, size=8):
    return op("recv", 0, core=core, size=size)


def wait(value):
    return {"op": "wait", "event_register": 3, "wait_value": value}


SYNC = {"op": "sync", "core": 0, "event_register": 3}


@pytest.mark.parametrize(
    ("cores", "expected"),
    [
        ([[op("lldi", 4090, len=6)]], []),
        ([[op("lldi", 4090, len=7), op("vrelu", 0, 2000, len=1)]], ["out-of-bounds 0:lldi"]),
        ([[op("vrelu", 0, -1, len=4)]], ["out-of-bounds 0:vrelu"]),
        ([[op("st", 2**31 - 4, 0, size=8)]], ["out-of-bounds 0:st"]),
        ([[op("mvmul", 4090, 500, mbiw=8)]], []),
        ([[op("vvadd", 0, 0, 505, len=8), op("vrelu", 0, 600, len=8)]], ["uninitialised-read 0:vvadd"]),
        ([[op("mvmul", 0, 512, mbiw=8)]], ["uninitialised-read 0:mvmul"]),
        ([[op("lldi", 1000, len=1), op("vmv", 200, 0, 1000, len=2)]], []),
        ([[op("lldi", 1001, len=1), op("vmv", 200, 0, 1000, len=2)]], ["uninitialised-read 0:vmv"]),
        ([[op("lmv", 4, 0, len=8), op("lmv", 8, 0, len=8)]], ["overlapping-operands 0:lmv"]),
        ([[send(1), recv(1)], [recv(0), send(0)]], []),
        ([[send(1), send(1, 9)], [recv(0, 9)]], ["unmatched-channel 0:send"]),
        ([[], [recv(0)], [recv(1)]], ["unmatched-channel 1:recv", "unmatched-channel 2:recv"]),
        ([[send(1), send(1), recv(1)], [send(0), recv(0)]], ["unmatched-channel 0:send"]),
        ([[send(1, 8)], [recv(0, 16)]], ["channel-size-mismatch 0:send"]),
        ([[send(1), recv(1), send(2)], [send(0), recv(0)], [recv(0)]], ["deadlock 0:send", "deadlock 1:send"]),
        ([[send(0), recv(0)]], ["deadlock 0:send"]),
        ([[wait(1), send(1)], [recv(0), SYNC]], ["deadlock 0:wait", "deadlock 1:recv"]),
        ([[wait(1), wait(1)], [SYNC, SYNC]], []),
        ([[wait(1), wait(2)], [SYNC, SYNC]], ["unmatched-wait 0:wait"]),
        ([[{"op": "nop"}, send(1)], [recv(0)]], ["nop 0:nop"]),
        ([[{"op": "sldi"}]], ["ends-with-scalar 0:sldi"]),
        ([[op("lmv", 64, 0, size=8)]], ["wrong-length-field 0:lmv"]),
        (
            [[{"op": "sld", "rd": 5}, {"op": "lldi", "rd": 5, "len": 9}, op("lmv", 0, 900, len=9)]],
            ["unresolved-address 0:lldi"],
        ),
    ],
)
def test_each_fault_gives_its_finding_and_no_other(cores, expected):
    assert found(*cores) == expected


def test_findings_count_repeats_and_keep_lines():
    code = [FILL, *[op("vrelu", 0, 0, len=4)] * 3]
    findings = check(program(code, lines={0: np.arange(11) + 20}), CHIP)
    assert findings[["rule", "line", "pc", "count"]].to_numpy().tolist() == [["missing-setbw", 24, 4, 3]]
    assert "core 0: `vrelu` at pc 4 runs before any `setbw`" in findings["message"].iloc[0]


def test_what_depends_on_the_chip():
    high = [op("lldi", 1 << 21, len=1)]
    assert found(high, chip=None) == ["beyond-assumed-memory 0:lldi"]
    looping = CHIP.replace({"sim_config.sim_mode": 0})
    assert found([{"op": "sldi"}], chip=looping) == []
    assert found([send(0), recv(0)], chip=looping) == ["deadlock 0:send"]
    findings = check(program([], [], [], [], [], groups=[65]), CHIP)
    assert findings["rule"].value_counts()[lambda counts: counts > 0].to_dict() == {
        "crossbar-overflow": 5,
        "core-overflow": 1,
    }


@pytest.mark.parametrize(
    ("code", "later"),
    [
        ([op("mvmul", 1000, 0, mbiw=8), op("vrelu", 1000, 0, len=8)], "vrelu"),
        ([op("ld", 1000, 0, size=512), op("vrelu", 0, 1000, len=8)], "vrelu"),
        ([op("lmv", 1000, 0, len=512), op("vrelu", 2000, 1100, len=8)], "vrelu"),
        ([op("vmv", 1000, 0, 2, len=200), op("lldi", 100, len=1)], "lldi"),
        ([op("vmv", 1000, 0, 2, len=200), op("lldi", 101, len=1)], None),
        ([op("mvmul", 1000, 0, mbiw=8), op("vrelu", 2000, 1000, len=8)], None),
    ],
)
def test_races(code, later):
    settle = op("mvmul", 3000, 0, mbiw=8), op("vrelu", 3000, 3000, len=1), op("lmv", 3500, 3000, len=1)
    assert found([*settle, *code], chip=OVERLAPPING) == ([f"race 0:{later}"] if later else [])
    assert found([*settle, *code]) == []


@pytest.mark.parametrize("seed", range(12))
def test_against_sets_of_bytes(seed):
    """Each instruction has a line of its own, so that each gets its own finding."""
    rng = random.Random(seed)
    code = [WIDTHS]
    for _ in range(60):
        name, length = rng.choice(["ld", "st", "lldi", "vvadd", "vrelu", "vmv"]), rng.randrange(1, 40)
        third = rng.randrange(1, 5) if name == "vmv" else rng.randrange(600)
        code += op(name, rng.randrange(600), rng.randrange(600), third, len=length, size=length)
    made = program(code, lines={0: np.arange(len(code))})
    reads, writes = ({pc: set() for pc in range(len(code))} for _ in range(2))
    for row in addresses(made).frame().query("space == 'local'").itertuples():
        (writes if row.role == "write" else reads)[row.pc].update(
            range(row.address, row.address + row.bytes, row.stride or 1)
        )
    events = simulate(made, OVERLAPPING).events
    start, end = events["start_ns"].tolist(), events["end_ns"].tolist()
    unwritten = [pc for pc in reads if reads[pc] - set().union(*(writes[earlier] for earlier in range(pc)))]
    racing = [
        b for b in reads
        if any(end[a] > start[b] and (writes[a] & (reads[b] | writes[b]) or reads[a] & writes[b]) for a in range(b))
    ]  # fmt: skip
    subject = MemorySubject(made, OVERLAPPING)
    pcs = {rule.name: [finding.pc for finding in rule.find(subject)] for rule in rules.RULES}
    assert (pcs["uninitialised-read"], pcs["race"]) == (unwritten, racing)
    assert unwritten


def test_the_examples():
    assert check(example("pipeline") / "program.json", read_chip(example("pipeline"))).empty
    findings = check(example("hang"))
    assert findings[["rule", "core"]].to_numpy().tolist() == [["deadlock", core] for core in range(4)]


@needs_corpus
@pytest.mark.parametrize("name", ["mlp_element", "mlp_batch", "lenet_element", "lenet_batch", "rescnn_element"])
def test_compiled_programs_have_only_the_races_of_their_loads_and_stores(name):
    path, chips = CORPUS / f"programs/compiled/{name}.gz", CORPUS / "programs/chips"
    assert check(path, chips / "mesh64.json").empty
    findings = check(path, chips / "mesh64_rob8.json")
    assert findings["message"].str.contains("takes every `(?:ld|st)`").all()


def test_a_correct_compile_with_layers_wider_than_its_cells_would_allow_has_no_finding():
    """With 2 bits a cell, a row would hold 32 weights. The compiler puts 48 into one, and `vrelu` reads them all."""
    assert check(example("network")).empty
