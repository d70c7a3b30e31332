import random

import pytest

import pimviz
from pimviz import plots
from pimviz.explorer.parts import pictures_in
from pimviz.support.units import format_bytes
from tests.core.memory.dumps import cores, loaded
from tests.explorer.twins import assert_same, assert_same_figure, in_page, some_range, views
from tests.explorer.views import text_of, view_of
from tests.shared import CORPUS, needs_corpus

FAULT = pimviz.example("strided_fault")
PLAIN = """
func.func @main(%in: memref<64xf32>, %n: index) {
  %$near$ = memref.alloc() : memref<64xf32, 1> loc("conv1")
  memref.copy %in, %$near$ : memref<64xf32> to memref<64xf32, 1> loc("conv1")
  affine.for %i = 0 to 1600 {
    %small = memref.alloc() : memref<4xf32, 1> loc("re`lu")
    %x = affine.load %$near$[%i mod 64] : memref<64xf32, 1> loc("re`lu")
    affine.store %x, %small[0] : memref<4xf32, 1> loc("re`lu")
  }
  %open = memref.alloc(%n) : memref<?xf32, 2>
  %y = affine.load %open[0] : memref<?xf32, 2>
  return
}
"""
IN_REPORT = """(page, cases, load) => cases.map(({data, selection}) => {
  const memory = page.unpacked(load(data.memory), load(data.shared));
  const {steps = memory.steps, addresses = memory.addresses} = selection;
  const [step, chosen] = page.focus(memory, selection);
  const arrays = [page.liveArrays(memory, step, steps), page.mapArrays(memory, step, chosen, steps, addresses)];
  return {
    figures: arrays.map((own, at) => page.filled(load(data.blanks[at]), own)),
    frame: page.frameOf(memory, page.inSight(memory, steps, addresses)),
    home: selection.line && !selection.layer && page.home(memory, selection),
    op: page.opAt(memory, step, chosen),
    step,
  };
})"""
MODULES = [f"memory/{name}.js" for name in ("script", "fill", "spans", "inspector")]


@pytest.fixture
def plain(tmp_path):
    (tmp_path / "plain.mlir").write_text(PLAIN)
    return tmp_path / "plain.mlir"


def check_report(source, count):
    session, view = views(source, "memory")
    dump = session.value(session.dump(session.default_stage.name))
    rng, steps = random.Random(0), pimviz.static.steps(dump).set_index(["core", "step"])
    uses = pimviz.accesses(dump).merge(
        pimviz.buffers(dump).dropna(subset="first_step"), on=["buffer", "core"], suffixes=("", "_own")
    )
    cases = []
    for use in uses.sample(count, replace=True, random_state=0).to_dict("records"):
        place = {"core": use["core"], "space": use["space"]}
        place |= {"layer": use["layer_own"]} if isinstance(use["layer_own"], str) and rng.random() < 0.3 else {}
        picks = rng.choice(
            [{"line": use["line"], "value": use["value"]}, {"line": use["line_own"], "value": use["name"]}]
        )
        picks |= {zoom.key: some_range(rng, zoom.whole) for zoom in pictures_in(view(place).body)[-1].zooms}
        picks = {k: v for k, v in (picks | {"step": use["step"]}).items() if v is not None and rng.random() < 0.7}
        cases.append({"data": view(place, live=False).data, "selection": place | picks})
    for case, made in zip(cases, in_page(session, MODULES, IN_REPORT, cases), strict=True):
        expected = view(selection := case["selection"])
        assert not made.get("home")
        for figure, picture in zip(made["figures"], pictures_in(expected.body)[-2:], strict=True):
            assert_same_figure(figure, session.value(picture.figure), str(selection))
        assert_same(made["frame"], session.value(expected.frame), str(selection))
        assert [made["op"]["line"], made["op"]["op"]] == steps.loc[
            (selection["core"], made["step"]), ["line", "op"]
        ].tolist()


@pytest.mark.filterwarnings("ignore::pimviz.PimvizWarning")
def test_a_report_draws_what_python_does_and_shows_the_op_of_the_step(plain):
    check_report(plain, 6)
    check_report(pimviz.example("tiled_conv"), 8)


def test_each_headline_is_the_peak_of_its_frame():
    explorer = pimviz.explore(FAULT, selection={"tab": "memory"})
    assert view_of(explorer).headline == "Core 0 peaks at 4.28 KiB, at step 2"  # 2048 + 288 + 2048 B
    assert "%bias holds 288 B across the peak" in text_of(view_of(explorer).detail)
    for peak in pimviz.peak_memory(FAULT).itertuples():
        explorer.select(core=peak.core)
        live = explorer.frame.query(f"first_step <= {peak.step} <= last_step")["bytes"].sum()
        assert view_of(explorer).headline == f"Core {peak.core} peaks at {format_bytes(live)}, at step {peak.step}"
        assert explorer.figure.layout.title.text == f"<b>{view_of(explorer).headline}</b>"
    explorer.select(core=-1)
    assert view_of(explorer).headline.startswith(f"The host holds {format_bytes(explorer.frame['bytes'].sum())} in")


def test_a_peak_is_held_against_the_chips_capacity():
    chip = pimviz.load(pimviz.example("pipeline")).chip.replace({"core_config.local_memory_config.memory_size": 4096})
    _, view = views(FAULT, "memory", chip=chip)
    assert view({}).headline == "Core 0 peaks at 4.28 KiB, 288 B over its 4 KiB, at step 2"
    assert view({"core": 1}).headline.startswith("Core 1 peaks at 544 B of 4 KiB")


def test_spaces_layers_and_unsized_buffers(plain):
    session, view = views(plain, "memory")
    assert view({}).headline == "Space 1 peaks at 272 B, at step 2"
    assert view({"space": "2"}).headline.startswith("Space 2 reaches at least 0 B")
    assert view({"line": 2}).headline.startswith("Space host peaks at 256 B")
    own = view({"layer": "re`lu"})
    assert own.headline == "In re`lu, space 1 peaks at 16 B, at step 2"
    assert session.value(own.frame)["name"].tolist() == ["%small"] * 1600
    assert "bins" in [trace.get("uid") for trace in session.value(own.figure)["data"]]
    assert list(view({"space": "1", "steps": [3, 1]}).refused) == ["steps"]


def test_many_cores_are_ranked_a_page_at_a_time():
    dump = cores(*[loaded("%a")] * 50)
    assert len(plots.peaks(dump).layout.yaxis.ticktext) == 50
    session, view = views(dump, "memory")
    body = view({"core": 30}).body
    assert "<b>core 30</b>" in session.value(pictures_in(body)[0].figure)["layout"]["yaxis"]["ticktext"]
    assert "↑ 16 higher" in text_of(body)
    assert "↓ 18 more" in text_of(body)


@needs_corpus
def test_a_tile_has_its_own_name_and_the_compilers_addresses():
    explorer = pimviz.explore(CORPUS / "mlir/amd-aie/matmul.aiecc.mlir", selection={"tab": "memory"})
    explorer.select(core=int(pimviz.buffers(explorer.workspace.path).query("core_name == '(0, 2)'")["core"].iloc[0]))
    view = view_of(explorer)
    assert view.headline.startswith("Core (0, 2) peaks at 32 KiB")
    assert view.note.startswith("Addresses as the compiler wrote them")
    assert sorted(explorer.frame["address"]) == [1024, 9216, 17408]
    assert "placed by pimviz" in plots.memory_map(FAULT).layout.yaxis.title.text
