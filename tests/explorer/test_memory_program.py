import random

import pytest

import pimviz
from pimviz.core.isa import default_chip
from pimviz.explorer.parts import pictures_in
from pimviz.support.units import format_bytes
from tests.core.isa.programs import WIDTHS, op, program
from tests.explorer.twins import assert_same, assert_same_figure, in_page, some_range, views
from tests.explorer.views import view_of

MODULES = [
    "memory_program/accesses.js",
    "memory_program/fill.js",
    "memory/spans.js",
    "source/program.js",
    "timeline/run.js",
]
IN_REPORT = """(page, cases, load) => Promise.all(cases.map(async ({data, selection}) => {
  const [program, run] = [await page.loadProgram({load}, data.program), await page.loadRun({load}, data.events)];
  const {core = data.memory.core, pc, round = 0} = selection;
  const {window = data.memory.times, addresses = data.memory.addresses} = selection;
  const memory = page.prepared(new page.Accesses(program, run, data.memory.core), load(data.words));
  const ids = page.inSight(memory, page.layerTest(load(data.layers), data.memory.layer), window, addresses);
  const event = pc === undefined ? -1 : run.rowAt(core, pc, round);
  const arrays = page.addressArrays(memory, ids, event, data.memory.peak, window, addresses);
  const frame = page.frameOf(memory.found, ids.filter((id) => memory.kinds[id]));
  return {figure: page.filled(load(data.blank), arrays), frame};
}))"""


def overflowing_rounds():
    code = [WIDTHS, op("lldi", 0, len=64), op("sld", 0, 8), op("vrelu", 4090, 0, len=64), op("st", 0, 4090, size=64)]
    settings = {
        "sim_config.sim_mode": 0,
        "sim_config.sim_time": 0.04,
        "core_config.local_memory_config.memory_size": 4096,
    }
    return pimviz.simulate(
        program(code), pimviz.Chip.from_dict(default_chip().replace(settings).to_dict() | {"assumed": False})
    )


def check_report(source, count):
    session, view = views(source, "memory_program")
    rng, trace = random.Random(0), session.workspace.trace
    uses = pimviz.program_accesses(trace.program, trace.chip).merge(trace.events.drop(columns=["op", "bytes"]))
    cases = []
    for use in uses.groupby("space", observed=True).sample(count, replace=True, random_state=0).to_dict("records"):
        place = {"stage": "program"} | ({"memory": "global"} if use["space"] == "global" else {"core": use["core"]})
        place |= {"layer": use["layer"]} if isinstance(use.get("layer"), str) and rng.random() < 0.5 else {}
        picks = {
            zoom.key: span for zoom in pictures_in(view(place).body)[-1].zooms if (span := some_range(rng, zoom.whole))
        }
        picks |= {name: use[name] for name in ("core", "pc", "round")} if rng.random() < 0.7 else {}
        cases.append({"data": view(place, live=False).data, "selection": place | picks})
    for case, made in zip(cases, in_page(session, MODULES, IN_REPORT, cases), strict=True):
        expected = view(case["selection"])
        assert_same_figure(made["figure"], session.value(expected.figure), str(case["selection"]))
        assert_same(made["frame"], session.value(expected.frame), str(case["selection"]))


@pytest.mark.parametrize("name", ["network", "hang", "rounds"])
def test_a_report_draws_what_python_does(name):
    check_report(overflowing_rounds() if name == "rounds" else pimviz.example(name), 3)


def test_each_headline_is_the_highest_address_of_its_frame():
    explorer = pimviz.explore(pimviz.example("pipeline"), selection={"tab": "memory"})
    assert view_of(explorer).headline == "Core 4 uses addresses up to 2.94 KiB of 4 KiB"
    accesses = pimviz.program_accesses(pimviz.example("pipeline"), pimviz.example("pipeline")).query("space == 'local'")
    columns = ["pc", "role", "address", "bytes"]
    for core, own in accesses.groupby("core"):
        explorer.select(core=core)
        assert sorted(explorer.frame[columns].to_numpy().tolist()) == sorted(own[columns].to_numpy().tolist())
        reach = (own["address"] + own["bytes"].where(own["exact"], 1)).max()
        assert view_of(explorer).headline == f"Core {core} uses addresses up to {format_bytes(reach)} of 4 KiB"


def test_picking_a_core_leaves_global_memory_but_picking_one_of_its_loads_does_not():
    explorer = pimviz.explore(pimviz.example("pipeline"), selection={"tab": "memory", "memory": "global"})
    assert view_of(explorer).headline == "The program uses global addresses up to 20.1 KiB of 32 KiB"
    load = explorer.frame.iloc[0]
    explorer.select(core=load["core"], pc=load["pc"])
    (outline,) = explorer.figure.select_traces({"uid": "selected"})
    assert (min(outline.y), max(outline.y)) == (load["address"], load["address"] + load["bytes"])
    explorer.select(core=4, pc=None)
    assert view_of(explorer).headline.startswith("Core 4 uses")


def test_a_layer_keeps_its_own_accesses():
    explorer = pimviz.explore(pimviz.example("network"), selection={"tab": "memory"})
    code = explorer.workspace.program.instructions
    layer = code["layer"].value_counts().index[0]
    explorer.select(layer=layer)
    assert view_of(explorer).headline.startswith(f"In {layer}, core {explorer.frame['core'][0]} uses")
    assert set(explorer.frame.merge(code, on=["core", "pc"])["layer"]) == {layer}
    other = code[code["layer"].notna() & (code["layer"] != layer)].iloc[0]
    _, view = views(explorer.workspace, "memory_program")
    assert list(view({"layer": layer, "core": int(other["core"]), "pc": int(other["pc"])}).refused) == ["layer"]


def test_bytes_are_grey_from_a_write_to_their_last_read():
    trace = pimviz.simulate(
        program([WIDTHS, op("lldi", 0, len=64), op("lmv", 100, 0, len=64), op("lmv", 200, 32, len=8)])
    )
    (held,) = pimviz.plots.program_memory(trace).select_traces({"uid": "kind0"})
    ends = pimviz.timed_accesses(trace).query("role == 'read'")["to_ns"].tolist()
    assert [round(y - width / 2) for y, width in zip(held.y, held.width, strict=True)] == [0, 32, 40]
    assert (held.base + held.x) * 1e9 == pytest.approx([ends[0], ends[1], ends[0]], rel=0.01)


WRITERS = """(page, cases, load) => Promise.all(cases.map(async ({data}) => {
  const [program, run] = [await page.loadProgram({load}, data.program), await page.loadRun({load}, data.events)];
  const found = new page.Accesses(program, run, 0);
  const read = found.of(found.event.at(-1)).find((id) => !found.writes(id));
  return [false, true].map((surely) => program.kind(found.row[found.neighbour(read, surely)]).name);
}))"""


def test_a_write_of_an_estimated_length_does_not_hide_the_sure_writer():
    code = [WIDTHS, op("lldi", 16, len=8), op("mvmul", 0, 512, group=0, mbiw=8), op("vrelu", 256, 16, len=8)]
    session, view = views(pimviz.simulate(program(code), default_chip()), "memory_program")
    cases = [{"data": view({"stage": "program", "core": 0}, live=False).data}]
    assert in_page(session, MODULES, WRITERS, cases) == [["mvmul", "lldi"]]
