"""Fuzzes the readers of programs, chips, graphs, traces and sweeps: `python -m tests.fuzz.programs TARGET SECONDS`."""

import contextlib
import copy
import io
import json
import os
import random
import re
import sys
import tempfile
import traceback
import warnings
from pathlib import Path

from pimviz.core.isa import code_of

SCRATCH = Path(tempfile.gettempdir()) / "pimviz-fuzz-programs"
# A wild index in compiled code then raises. Such code must stay out of the usual cache.
os.environ |= {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(SCRATCH / "numba")}

import atheris  # noqa: E402
import pyarrow as pa  # noqa: E402
import pyarrow.parquet as pq  # noqa: E402

ROOT = Path(__file__).parents[2]
# numba cannot compile code that has been instrumented.
COMPILED = [
    ".".join(file.relative_to(ROOT).with_suffix("").parts)
    for file in ROOT.glob("pimviz/**/*.py")
    if re.search(r"@(jit\.)?(kernel|helper|inlined|stage)\b", file.read_text())
]
SAMPLES = ROOT / "tests/sim/samples"
NUMBERS = [0, 1, 2, 3, -1, -10, 7, 31, 32, 255, 256, 4095, 32767, 2**31 - 1, -(2**31), 2**31, 2**63, 10**400]
NUMBERS += [0.5, 0.001, 1e-9, 5e-324, 1e18, 1e100, 1e308, float("inf"), float("nan")]
OTHERS = [None, True, False, "", "0", "\0", "\ud800", "é=", "core 3", "unknown", "unfinished", [], {}, [[]], [1, 2]]
WORDS = [
    "",
    "nan",
    "inf",
    "-inf",
    "1e999",
    "-1",
    "0",
    "1,5",
    "1.000",
    '"',
    ";",
    "\n",
    "٣",
    "9" * 30,
    "\0",
    "=1",
    "1e-320",
]


def mutated_json(value, rng):
    """The value with one node replaced, removed, repeated or taken from elsewhere in it."""
    root, places = [value], []

    def visit(holder):
        for key in holder if isinstance(holder, dict) else range(len(holder)):
            places.append((holder, key))
            if isinstance(holder[key], dict | list):
                visit(holder[key])

    visit(root)
    (holder, key), (donor, name) = rng.choice(places), rng.choice(places)
    alike = [other[at] for other, at in places if at == key]
    kind = rng.random()
    if kind < 0.4 and type(holder[key]) in (int, float):
        holder[key] = rng.choice(NUMBERS)
    elif kind < 0.6:
        holder[key] = copy.deepcopy(rng.choice(alike))
    elif kind < 0.75 or holder is root:
        holder[key] = copy.deepcopy(rng.choice([*OTHERS, rng.choice(NUMBERS), donor[name]]))
    elif kind < 0.87:
        del holder[key]
    elif isinstance(holder, list):
        holder.insert(rng.randrange(len(holder)), copy.deepcopy(holder[key]))
    else:
        holder[str(name)] = copy.deepcopy(donor[name])
    return root[0]


def mutate(data, most, seed):
    """Mostly a change that keeps the syntax, so that the input gets past the parser."""
    rng = random.Random(seed)
    if rng.random() < 0.15:
        return atheris.Mutate(data, most)
    for pieces in ([data], data.splitlines()):
        with contextlib.suppress(ValueError, RecursionError, IndexError):
            at = rng.randrange(len(pieces))
            value = json.loads(pieces[at])
            for _ in range(rng.choice([1, 1, 2, 5])):
                value = mutated_json(value, rng)
            pieces[at] = json.dumps(value).encode()
            return b"\n".join(pieces)[:most]
    if data.startswith(b"PAR1"):  # Offsets must stay as they are, and pages have checksums: mostly change the footer.
        changed = bytearray(data)
        footer = max(len(data) - 8 - int.from_bytes(data[-8:-4], "little"), 0)
        for _ in range(rng.choice([1, 1, 3])):
            changed[rng.randrange(rng.choice([0, footer, footer]), len(data))] ^= 1 << rng.randrange(8)
        return bytes(changed)
    if rng.random() < 0.5 or data.startswith(b"PIMB"):
        return atheris.Mutate(data, most)
    words = re.split(rb"([,;\s]+)", data)
    words[rng.randrange(len(words))] = rng.choice([rng.choice(WORDS).encode(), rng.choice(words)])
    return b"".join(words)[:most]


def written(name, data):
    Path(name).write_bytes(data)
    return Path(name)


def as_json(data):
    """For inputs that describe a file and are not one."""
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        raise pimviz.PimvizError("not a description") from None


def explain(trace):
    repr(trace)
    for analysis in (pimviz.stalls, pimviz.critical_path, pimviz.traffic, pimviz.energy, line_costs):
        analysis(trace)
    if len(trace.events):
        wait_chain(trace, len(trace.events) // 2)


def explain_and_save(trace, data):
    explain(trace)
    trace.save("again" + (".parquet", ".csv", ".json")[len(data) % 3])


def run(program, chip):
    repr(program), repr(chip)
    trace = pimviz.simulate(program, chip)
    explain(trace)
    pimviz.check(program, chip)
    pimviz.program_accesses(program, chip)
    run = simulation.simulate_totals(program, trace.chip)
    if run.halted:
        printing.stuck_error(run, trace.chip)
    else:
        printing.report(run, trace.chip, "program", "chip", 0)
    printing.milestones(run)


def programs(data):
    program = pimviz.read_program(written("program.json", data))
    run(program, None if len(data) % 2 else CASES[0].chip)
    program.save("again.json")
    assert len(pimviz.read_program("again.json")) == len(program)


def scanner(data):
    """The compiled scanner must agree with Python's json."""
    from pimviz.support.compiling import always_compiled, never_compiled

    results = []
    for way in (always_compiled, never_compiled):
        try:
            with way():
                program = pimviz.read_program(written("program.json", data))
            results.append((program.digest, program.assumptions))
        except pimviz.PimvizError as error:
            results.append(str(error))
    assert results[0] == results[1], results


def binary(data):
    Path("pim").mkdir(exist_ok=True)
    written("pim/config.json", b'{"core_cnt": 1, "array_group_map": {"core0": [1, 2, 1, 3, 1]}}')
    run(pimviz.read_program(written("pim/core_0.pim", data).parent), None if len(data) % 2 else CASES[0].chip)


def chips(data):
    with contextlib.suppress(ValueError, RecursionError, TypeError, KeyError):
        written("network.json", json.dumps(json.loads(data)["network"]).encode())
    chip = pimviz.read_chip(written("chip.json", data))
    run(CASES[len(data) % len(CASES)].program, chip)
    pimviz.read_chip(written("chip.json", data.replace(b'"network":', b'"other":')))


def graphs(data):
    graph = pimviz.read_graph(written("graph.json", data))
    graph._repr_html_(), layout(graph), graph.save("again.json")
    for algorithm in ("heft", "dcp", "best"):
        repr(pimviz.schedule(graph, len(data) % 4 or None, algorithm, effort=0.02))


def doctored(data):
    """A sound Parquet file with any header and any cells."""
    described = as_json(data)
    try:
        table = pa.table(described["columns"])
        header = json.dumps(described["header"])
        ours = {"pimviz.format_version": "1", "pimviz.trace": header} if described["header"] else None
        pq.write_table(table.replace_schema_metadata(ours), "trace.parquet")
    except (pa.ArrowException, ValueError, TypeError, LookupError, OverflowError, AttributeError):
        return
    explain_and_save(pimviz.read_trace("trace.parquet"), data)


def traces(name):
    return lambda data: explain_and_save(pimviz.read_trace(written(name, data)), data)


def reports(data):
    report = pimviz.read_peer_report(written("report.txt", data))
    repr(report), report.beside(TRACE)


def sweeps(data):
    frame = pimviz.read_sweep(written("sweep.jsonl", data))
    on_front(frame), sweep_inputs(frame)
    pimviz.sweep("swept.json", CASES[0].chip, {"core_config.rob_size": [1, 2]}, output="sweep.jsonl")


def grids(data):
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):  # noqa: SIM117
        with contextlib.suppress(SystemExit):
            main(["sweep", "swept.json", "--grid", str(written("grid.json", data))])


def program_seeds():
    for case in CASES:
        config = {"core_cnt": 12, "array_group_map": {f"core{core}": own for core, own in case.groups.items()}}
        shapes = {f"core{core}": [[4, 4]] * len(own) for core, own in list(case.groups.items())[:1]}
        config |= {"xbar_size": [16, 16], "cell_precision": 2, "local_memory_bytes": 64, "array_group_shapes": shapes}
        yield {"config": config, **{f"core{core}": code for core, code in case.code.items()}}


def binary_seeds():
    for case in CASES:
        code = code_of(case.program).records.copy()
        code["core"] = 0
        yield core_bytes(code)


def chip_seeds():
    for case in CASES:
        chip = case.chip.replace({}).to_dict()
        chip["chip_config"]["network_config"]["net_config_file_path"] = "network.json"
        yield chip


def trace_seeds(suffix):
    yield (SAMPLES / f"trace_v1{suffix}").read_bytes()
    for case in CASES[:2]:
        pimviz.simulate(case.program, case.chip).save(f"seed{suffix}")
        yield Path(f"seed{suffix}").read_bytes()
    if suffix == ".parquet":
        columns = {"core": [0, 1], "op": ["send", "x"], "start_us": [0, 1.5], "end_ns": [9, 2000], "tags": [[1], []]}
        pq.write_table(pa.table(columns), "seed.parquet", row_group_size=1, compression="none", store_schema=False)
        yield Path("seed.parquet").read_bytes()
    if suffix == ".csv":
        yield b"Run 7\nCore;Name;Start (us);duration_ps;peer;bytes;tag\ncore 0;send;0,5;1.200;1;8;a\ncore 1;x;3;15;;;\n"
    if suffix == ".json":
        phases = enumerate("BBsECfXibe")
        yield [{"ph": phase, "name": "send", "id": 1, "ts": ts, "dur": 1, "tid": ts // 5} for ts, phase in phases]


def doctored_seeds():
    for data in list(trace_seeds(".parquet"))[:3]:
        table = pq.read_table(pa.BufferReader(data))
        yield {"columns": table.to_pydict(), "header": json.loads(table.schema.metadata[b"pimviz.trace"])}
    columns = {"core": [0, 1], "op": ["send", "x"], "start_us": [0, 1.5], "end_ns": [9, 2000], "tag": [1, 2]}
    yield {"columns": columns, "header": None}


def report_seeds():
    for case in CASES:
        chip = case.chip.replace({"sim_config.report_verbose_level": 1})
        run = simulation.simulate_totals(case.program, chip)
        lines = [printing.stuck_error(run, chip)] if run.halted else printing.report(run, chip, "p", "c", 1)
        yield "\n".join(lines).encode()


def sweep_seeds():
    grid = {"core_config.rob_size": [1, 0, 2], "core_config.matrix_config.xbar_size": [(16, 16)]}
    pimviz.sweep("swept.json", CASES[0].chip, grid, output="seed.jsonl")
    yield Path("seed.jsonl").read_bytes()


def grid_seeds():
    yield {"core_config.rob_size": [1, 2], "core_config.matrix_config.xbar_size": [[16, 16]], "core_config.period": 1.5}
    yield {"network_config.net_config_file_path": ["a"], "core_config.matrix_config.pipeline_mode": [True]}


TARGETS = {
    "program": (programs, program_seeds),
    "scanner": (scanner, program_seeds),
    "binary": (binary, binary_seeds),
    "chip": (chips, chip_seeds),
    "graph": (graphs, lambda: (make_graph(kind, 12, 1, seed=0) for kind in KINDS)),
    "csv": (traces("trace.csv"), lambda: trace_seeds(".csv")),
    "chrome": (traces("trace.json"), lambda: trace_seeds(".json")),
    "parquet": (traces("trace.parquet"), lambda: trace_seeds(".parquet")),
    "doctored": (doctored, doctored_seeds),
    "report": (reports, report_seeds),
    "sweep": (sweeps, sweep_seeds),
    "grid": (grids, grid_seeds),
}


def keeping_faults(target, folder):
    """The target, which saves the first input for each place that raises and goes on."""

    def attempt(data):
        try:
            target(data)
        except pimviz.PimvizError as error:
            str(error)
        except Exception as error:
            ours = [frame for frame in traceback.extract_tb(error.__traceback__) if "site-packages" not in frame[0]]
            fault = folder / f"fault-{type(error).__name__}-{Path(ours[-1].filename).stem}-{ours[-1].lineno}"
            if not fault.exists():
                fault.write_bytes(data)
                print(f"{fault}: {str(error)[:300]!a}", flush=True)

    return attempt


def fuzz(name, seconds):
    folder = Path(tempfile.mkdtemp(prefix=f"{name}-", dir=SCRATCH))
    os.chdir(folder)
    (folder / "corpus").mkdir()
    CASES[0].program.save("swept.json")
    target, seeds = TARGETS[name]
    attempt = keeping_faults(target, folder)
    for number, seed in enumerate(seeds()):
        data = seed if isinstance(seed, bytes) else json.dumps(seed).encode()
        attempt(written(f"corpus/{number}", data).read_bytes())  # Also compiles, before the clock starts.
    options = [f"-max_total_time={seconds}", "-timeout=30", "-max_len=200000", "-len_control=0", "-rss_limit_mb=4000"]
    atheris.Setup([sys.argv[0], "corpus", *options], attempt, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    SCRATCH.mkdir(exist_ok=True)
    with atheris.instrument_imports(include=["pimviz"], exclude=COMPILED):
        import pimviz
        from pimviz.analysis.scheduling.layout import layout
        from pimviz.analysis.sweeps.results import on_front, sweep_inputs
        from pimviz.analysis.timing import line_costs, wait_chain
        from pimviz.cli import main
        from pimviz.core.isa.binary import core_bytes
        from pimviz.core.sim import simulation
        from pimviz.core.sim.pimsim_report import printing
        from pimviz.core.trace import formats  # noqa: F401
        from tests.analysis.scheduling.graphs import KINDS, make_graph
        from tests.core.sim.cases import random_case

    warnings.simplefilter("ignore", pimviz.PimvizWarning)
    simulation.MAX_EVENTS = 50_000  # So that a run at the limit does not count as a hang.
    CASES = [case for case in map(random_case, range(60)) if 8 < len(case.program) < 50][:12]
    TRACE = pimviz.simulate(CASES[0].program, CASES[0].chip)
    fuzz(sys.argv[1], int(sys.argv[2]))
