from playwright.sync_api import expect

import pimviz
from tests.analysis.diff.runs import GLOBAL_READ, LOAD, RELU, run
from tests.browser.harness import run_python

HOSTILE = "<img src=x onerror=alert(1)>"


def slow_loads(cycles):
    return run([LOAD, RELU], [RELU], **{GLOBAL_READ: cycles})


def test_two_runs_share_one_axis(report):
    a, b = slow_loads(8), slow_loads(108)
    screen = report(pimviz.diff(a, b))
    expect(screen.headline).to_contain_text("slower: core 0 waits 100 ns more for global memory")
    lanes = screen.picture("Runs")
    assert lanes.figure()["layout"]["yaxis2"]["ticktext"][-2:] == ["+100 ns", "same"]
    relu = b.events.loc[1, ["start_ns", "end_ns"]].mean() / 1e9
    assert lanes.hover(relu, 4).startswith("B: vrelu on core 0")
    expect(lanes.click(relu, 4).inspector).to_contain_text("Core 0, by causewaits for global memory+100 ns")
    lanes.wheel(relu, 4, -400).choose("Lanes", "by core")
    layout = lanes.figure()["layout"]
    assert 0 < layout["xaxis"]["range"][0] < relu
    assert layout["yaxis"]["ticktext"][1:] == ["core 0 A", "core 0 B", "core 1 A", "core 1 B"]
    expect(screen.press("Timeline of A").detail).to_contain_text(f"The run takes {a.latency_ns:.0f} ns")


def test_a_report_of_named_runs(report):
    screen = report({"base": slow_loads(108), HOSTILE: slow_loads(58), "near": slow_loads(8)})
    expect(screen.headline).to_contain_text("Of 3 runs, near is the fastest")
    assert len(screen.press("Runs").picture("Runs").figure()["layout"]["annotations"]) == 3
    screen.choose("Compare", "base").choose("Show", HOSTILE)
    expect(screen.headline).to_contain_text("faster: core 0 waits 50 ns less for global memory")
    expect(screen.detail).to_contain_text(f"That is {HOSTILE} against base")


def test_two_workspaces_have_dumps_and_runs(report):
    result = pimviz.diff(pimviz.example("tiled_conv"), pimviz.example("strided_fault"))
    screen = report(result)
    expect(screen.inspector).to_contain_text("new error")
    assert screen.download("CSV").decode().count("\n") == 1 + len(result.dumps["pim1_buff"].changes)
    expect(screen.press("Runs").headline).to_have_text(result.run.headline)
    expect(screen.footer).to_contain_text("own lowering")


def test_a_path_is_typed_in_the_widget(lab):
    screen = lab("import pimviz\nview = pimviz.explore(pimviz.example('hang'), selection={'tab': 'compare'})\nview")
    expect(screen.headline).to_have_text("Choose what to compare against")
    box = screen.root.get_by_label("Path to compare against")
    box.fill(str(pimviz.example("pipeline")))
    box.press("Enter")
    expect(screen.headline).to_contain_text("hang hangs after")
    screen.settle().picture("Runs").wheel(1e-6, 2, -400)
    assert run_python(screen.page, "print(view.figure.layout.xaxis.range[0] > 0)") == "True"
