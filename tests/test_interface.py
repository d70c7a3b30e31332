"""The public interface is a promise, so `interface.txt` pins it. `python -m tests.test_interface` writes that file."""

import contextlib
import inspect
import io
import tempfile
from pathlib import Path

import pandas as pd
import pytest
import typer

import pimviz
from pimviz.cli import app

PINNED = Path(__file__).with_name("interface.txt")


def results(folder):
    """One result of each kind, under the call that gives it."""
    dump, graph = pimviz.read_ir(pimviz.example("strided_fault")), pimviz.task_graph(pimviz.example("task_graph"))
    workspace, generator = pimviz.load(pimviz.example("pipeline")), pimviz.read_generator(pimviz.example("generator"))
    program, chip, trace, nests = workspace.program, workspace.chip, workspace.trace, pimviz.example("intrinsic")
    network, faulty = pimviz.load(pimviz.example("network")), pimviz.example("network_fault")
    other = pimviz.simulate(program, chip.replace({"core_config.rob_size": 1}))
    with contextlib.redirect_stdout(io.StringIO()) as printed, contextlib.suppress(SystemExit):
        app(["simulate", str(pimviz.example("pipeline"))])
    (folder / "report.txt").write_text(printed.getvalue(), encoding="utf-8")
    return {
        **{call: getattr(pimviz, call)(dump) for call in ("views", "accesses", "buffers", "peak_memory", "check")},
        **{call: getattr(pimviz, call)(trace) for call in ("stalls", "critical_path", "traffic", "energy")},
        **{call: getattr(pimviz, call)(network) for call in ("layers", "crossbars", "verify", "totals")},
        **{call: getattr(pimviz, call)(trace) for call in ("power", "events_in", "timed_accesses")},
        "what_if": pimviz.what_if(network, top=1),
        "unchecked": pimviz.unchecked(dump),
        "view_elements": pimviz.view_elements(dump),
        "first_divergence of a network": pimviz.first_divergence(faulty),
        "load": workspace,
        "load.model": network.model,
        "read_ir": dump,
        "read_program": program,
        "read_chip": chip,
        "program_accesses": pimviz.program_accesses(program),
        "simulate": trace,
        "read_peer_report": pimviz.read_peer_report(folder / "report.txt"),
        "lower": pimviz.lower(dump),
        "first_divergence": pimviz.first_divergence(dump),
        "trace_output": pimviz.trace_output(dump, pimviz.execute(dump)),
        "task_graph": graph,
        "schedule": pimviz.schedule(graph, 2, "dcp"),
        "find": pimviz.find(dump, "pim.vvadd"),
        "signature": pimviz.signature(dump),
        "match_intrinsic": pimviz.match_intrinsic("mvmul", nests),
        "match_intrinsic.matches[0]": pimviz.match_intrinsic("mvmul", nests).matches[0],
        "match_intrinsic.mismatch": pimviz.match_intrinsic("vvmul", nests).mismatch,
        "match_instructions": pimviz.match_instructions(nests, misses=True),
        "diff of dumps": pimviz.diff(dump, dump),
        "diff of runs": pimviz.diff(trace, other),
        "diff of workspaces": pimviz.diff(pimviz.example("tiled_conv"), pimviz.example("strided_fault")),
        "read_generator": generator,
        "read_generator.lines": generator.lines(max_mr=1),
        "read_generator.variants": generator.variants(),
        "sweep": pimviz.sweep(program, chip, {"core_config.rob_size": [1]}),
        "sensitivity": pimviz.sensitivity(program, chip, ["core_config.rob_size"]),
        "static.steps": pimviz.static.steps(dump),
        "PimvizError": pimviz.PimvizError("cause"),
    }


def arguments(name, function):
    """A line for each argument, with its position where it may be given by position."""
    yield f"{name}()"
    for position, argument in enumerate(inspect.signature(function).parameters.values()):
        place = f"{position}: " if argument.kind is argument.POSITIONAL_OR_KEYWORD else ""
        yield f"{name}({place}{argument.replace(annotation=argument.empty)})"


def members(name, result):
    if isinstance(result, pd.DataFrame):
        yield from (f"{name}[{column}]" for column in result.columns)
        return
    inherited = {member for base in type(result).__mro__ if "pimviz" not in base.__module__ for member in dir(base)}
    for member in (member for member in dir(result) if not member.startswith("_") and member not in inherited):
        value = getattr(result, member)
        if inspect.ismethod(value):
            yield from arguments(f"{name}.{member}", value)
        else:
            yield from members(f"{name}.{member}", value) if isinstance(value, pd.DataFrame) else [f"{name}.{member}"]


def interface(folder):
    for prefix, module in (("", pimviz), ("plots.", pimviz.plots), ("static.", pimviz.static)):
        for name in module.__all__:
            value = getattr(module, name)
            yield from arguments(prefix + name, value) if inspect.isfunction(value) else [prefix + name]
    for name, result in results(folder).items():
        yield from members(name, result)
    explorer = pimviz.explore()
    yield from (f"explore.{member}" for member in vars(type(explorer)) if not member.startswith("_"))
    for name, command in typer.main.get_command(app).commands.items():
        yield f"pimviz {name}"
        yield from (f"pimviz {name} {flag}" for option in command.params for flag in option.opts if flag[0] == "-")


@pytest.fixture(scope="module")
def present(tmp_path_factory):
    return set(interface(tmp_path_factory.mktemp("interface")))


def test_nothing_that_was_promised_is_lost(present):
    assert sorted(set(PINNED.read_text(encoding="utf-8").splitlines()) - present) == []


def test_nothing_is_public_by_accident(present):
    assert sorted(present - set(PINNED.read_text(encoding="utf-8").splitlines())) == []


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        PINNED.write_text("".join(f"{line}\n" for line in sorted(set(interface(Path(scratch))))), encoding="utf-8")
