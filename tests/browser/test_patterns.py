import pytest
from playwright.sync_api import expect

import pimviz

HOSTILE = "</script><img src=x onerror=alert(1)>"


@pytest.fixture
def log(tmp_path):
    bodies = {"One": "", "Two": f'"x.b"(%0) {{note = "{HOSTILE}"}} : (i1) -> ()\n' * 2, "Three": ""}
    header = '// -----// IR Dump After {0} ({0}) //----- //\nmodule {{\n%0 = "x.a"() : () -> i1\n{1}}}\n'
    (tmp_path / "passes.log").write_text("".join(header.format(*item) for item in bodies.items()))
    return tmp_path / "passes.log"


def test_hits_across_stages_lead_to_the_source(report, log):
    screen = report(pimviz.find(log, "x.b(%v)\n%v = x.a"))
    expect(screen.headline).to_have_text("It first appears in stage 1 Two, and is gone from stage 2 Three on")
    expect(screen.body.locator("textarea")).to_have_count(0)
    screen.picture("Hits in each stage").click(1, 1)
    expect(screen.detail).to_contain_text("2 occurrences in this stage")
    expect(screen.body.locator(".pv-hit-text").first).to_contain_text(HOSTILE)
    screen.click(screen.body.locator(".pv-hit-text").nth(2))
    expect(screen.inspector).to_contain_text("Hit 2 of 2")
    assert screen.download("CSV").decode().splitlines()[2] == '1 Two,1,Two,9,"[9,7]",x.b,%0'
    screen.press("Signature")
    expect(screen.headline).to_contain_text("does not have the shape")
    screen.press("Find").press("7")
    expect(screen.root.get_by_role("tab", selected=True)).to_have_text("Source")
    assert screen.chips == ["line 7"]


def test_both_sides_are_linked_and_the_difference_is_marked(report):
    screen = report(pimviz.match_intrinsic("mvmul", pimviz.example("intrinsic")), width=900)
    expect(screen.headline).to_have_text("The nest at line 10 can become one mvmul")
    sides = screen.picture("The description beside the candidate")
    assert [trace["x"].count(None) for trace in sides.figure()["data"] if trace.get("name") == "paired ops"] == [8]
    sides.element.locator("tspan", has_text="%weights").hover(force=True)
    assert screen.body.locator(".pv-lit").all_text_contents() == ["%w", "%weights"]
    screen.choose("Against", "every instruction").click(screen.body.get_by_role("cell", name="39", exact=True))
    expect(screen.inspector).to_contain_text("swap the operands of arith.addf at line 45")
    assert [" ".join(t["text"]).strip() for t in sides.figure()["data"] if t.get("name", "").endswith("fault")] == [
        "4",
        "44",
    ]


def test_a_generator_is_specialised_in_the_report(report):
    generator = pimviz.read_generator(pimviz.example("generator"))
    screen = report(generator)
    screen.press("3").click(screen.body.get_by_label("clamp_min").get_by_text("on"))
    text = generator.specialize(max_mr=3, clamp_min=True).splitlines()
    expect(screen.headline).to_contain_text(f"max_mr=3 clamp_min emits {len(text)} lines")
    screen.press("45").body.get_by_label("Source and output").focus()
    for _ in range(6):
        screen.page.keyboard.press("ArrowUp")
        screen.settle()
    expect(screen.inspector).to_contain_text("Line 39 is dropped")
    expect(screen.body.locator(".pv-emit-row[aria-current]")).to_contain_text("needs max_mr > 3")
    screen.click(screen.body.get_by_label("only emitted lines"))
    rows = [row.split("\n", 3) for row in screen.body.locator(".pv-emit-row").all_inner_texts() if "vvadd" in row]
    assert rows and all(output == text[int(number) - 1] for _, _, number, output in rows)

    lines = screen.picture("Lines by settings")
    lines.click(10, 0)
    expect(screen.headline).to_contain_text("max_mr=1 emits")
    lines.wheel(38, 20, -500)
    expect(lines.element).to_contain_text("line 38")
    expect(lines.element).not_to_contain_text("line 10")


def test_typing_in_jupyterlab(lab):
    screen = lab(
        "import pimviz\npimviz.explore(pimviz.match_instructions(pimviz.example('intrinsic')))",
        "pimviz.explore(pimviz.example('generator'))",
    )
    screen.choose("Against", "vvmul")
    expect(screen.headline).to_have_text("The nest at line 51 cannot become vvmul yet")
    box = screen.press("Find").body.get_by_label("Pattern", exact=True)
    box.fill("%p = arith.mulf\naffine.store(%p")
    box.press("Shift+Enter")
    expect(screen.body.get_by_role("alert")).to_contain_text("line 2, column 16")
    box.fill("%p = arith.mulf\naffine.store(%p, ...)")
    box.press("Shift+Enter")
    expect(screen.headline).to_have_text("1 occurrence in intrinsic")

    other = type(screen)(screen.page, screen.problems, 1).settle().tab("Generators")
    other.body.get_by_label("Another max_mr").fill("9")
    other.body.get_by_label("Another max_mr").press("Enter")
    expect(other.headline).to_contain_text("max_mr=9 emits")
