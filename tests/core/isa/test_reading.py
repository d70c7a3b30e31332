import gzip
import json
import pickle
import random
import re
import struct

import pytest

from pimviz import PimvizError, example, read_program
from pimviz.core.isa import assemble, code_of, file_kind, json_cores, json_stream, validation
from pimviz.support.compiling import always_compiled, never_compiled
from tests.core.isa.programs import document, random_instructions, write
from tests.shared import CORPUS, needs_corpus

FILL = {"op": "lldi", "rd": 0, "len": 4}


@pytest.fixture(params=["scanner", "python"])
def either_reader(request):
    with always_compiled() if request.param == "scanner" else never_compiled():
        yield


def refusal(path):
    with pytest.raises(PimvizError) as caught:
        read_program(path)
    assert caught.value.file is not None
    return caught.value


def test_instructions_frame(tmp_path):
    send = {"op": "send", "rd": 3, "core": 0, "size": 32, "offset": {"offset_select": 1, "offset_value": -4}}
    program = read_program(write(tmp_path / "p", document([FILL], [{"op": "sldi", "rd": 3, "imm": 64}, send])))
    frame = program.instructions
    assert frame[["core", "pc", "op"]].to_numpy().tolist() == [[0, 0, "lldi"], [1, 0, "sldi"], [1, 1, "send"]]
    assert frame.loc[2, ["rd", "size", "other_core", "offset_select", "offset_value"]].tolist() == [3, 32, 0, 1, -4]
    assert code_of(program).text(2) == "send r3, core=0, size=32, offset_select=1, offset_value=-4"
    assert repr(program) == "<Program p: 3 instructions on 2 cores, 4 array groups>"
    assert pickle.loads(pickle.dumps(program)).digest == program.digest  # noqa: S301


@pytest.mark.parametrize("chunk", [7, 64, 1 << 20])
@pytest.mark.parametrize("style", [{"separators": (",", ":")}, {"indent": 3, "separators": (",", " : ")}])
def test_scanner_agrees_with_json_wherever_chunks_and_blocks_end(tmp_path, monkeypatch, either_reader, chunk, style):
    monkeypatch.setattr(json_stream, "CHUNK_BYTES", chunk)
    monkeypatch.setattr(json_cores, "_BLOCK", 97)
    cores = random_instructions(1, 200) * 3, random_instructions(2, 97)
    program = read_program(write(tmp_path / "p.json", document(*cores), **style))
    assert code_of(program).records.tolist() == assemble([*cores[0], *cores[1]]).tolist()
    assert program.assumptions == ()


@always_compiled()
def test_the_scanner_takes_all_that_is_ordinary(tmp_path, monkeypatch):
    monkeypatch.setattr(json_cores, "MAX_ODD_INSTRUCTIONS", 210)
    odd = {"op": "vsigmoid", "len": 2.5, "relu": True, "offset": {}, "loc": {"a": [1e-7, None, 'é"\n', [], {}]}}
    program = read_program(write(tmp_path / "p.json", document([*random_instructions(3, 500), *[odd] * 500], [])))
    assert code_of(program).text(999) == "vsigm r0, r0, len=2"
    assert [re.search(r"in (\d+) instr", said)[1] for said in program.assumptions] == ["500"] * 3
    assert "core 0, instruction 500: 'loc'" in program.assumptions[0]


@pytest.mark.parametrize(
    ("text", "value"),
    [("0.0625", 0), ("-3.9", -3), ("2.3e2", 230), ("1E+3", 1000), ("15e-1", 1), ("-0", 0), ("0e999999", 0),
     ("0.11111111111111110494", 0), ("2147483647.5", 2**31 - 1), ("-2147483648", -(2**31)), ("true", 1)],
)  # fmt: skip
def test_numbers_are_cut_to_integers(tmp_path, either_reader, text, value):
    source = json.dumps(document([{"op": "sldi", "imm": "X"}] * 3)).replace('"X"', text)
    assert code_of(read_program(write(tmp_path / "p.json", source))).records["imm"].tolist() == [value] * 3


def test_damaged_text_gives_the_same_answer_by_either_reader(tmp_path):
    extra = {"op": "sld", "offset_value": 7, "note": [1.5e3, {"a\n": None}, "é"]}
    source = json.dumps(document([*random_instructions(4, 6), extra, extra, extra], [FILL])).encode()
    rng, path, accepted = random.Random(0), tmp_path / "p.json", 0
    for _ in range(300):
        at = rng.randrange(len(source))
        damaged = source[:at] + bytes(rng.choices(b'{}[]",:\\ 0159.e-tu\0\xff', k=rng.randrange(3)))
        path.write_bytes(damaged + source[at + rng.randrange(3) :])
        answers = []
        for way in (always_compiled, never_compiled):
            try:
                with way():
                    program = read_program(path)
                answers.append((code_of(program).records.tolist(), program.assumptions))
            except PimvizError as error:
                answers.append(str(error))
        assert answers[0] == answers[1], path.read_bytes()
        if not isinstance(answers[0], str):
            json.loads(path.read_bytes().decode("latin-1"))
            accepted += 1
    assert 40 < accepted < 400


def test_files_as_people_save_them(tmp_path):
    text = json.dumps(document(random_instructions(5, 300), []), indent="\t")
    clean = read_program(write(tmp_path / "clean.json", text)).digest
    (tmp_path / "windows.txt").write_bytes(b"\xef\xbb\xbf\r\n" + text.replace("\n", "\r\n").encode() + b"\r\n\r\n")
    (tmp_path / "packed.json").write_bytes(gzip.compress(text.encode()))
    for name in ("windows.txt", "packed.json"):
        assert (file_kind(tmp_path / name), read_program(tmp_path / name).digest) == ("program", clean)
    (tmp_path / "wide.json").write_text(text, encoding="utf-16")
    assert "save it as UTF-8" in refusal(tmp_path / "wide.json").cause


def test_absent_empty_and_ignored_cores(tmp_path):
    data = document([FILL], [], [FILL], None, [FILL], [FILL], core_cnt=4)
    del data["core2"]
    program = read_program(write(tmp_path / "p.json", data))
    assert (program.core_ids.tolist(), code_of(program).starts.tolist(), program.core_count) == (
        [0, 1, 3],
        [0, 1, 1, 1],
        4,
    )
    assert "cores 4, 5" in program.assumptions[0]


def test_what_pimcomp_writes(tmp_path):
    multiply = [{"op": "mvmul", "group": crossbars, "mbiw": 8} for crossbars in (4, 2, 4)]
    data = {"config": {"core_cnt": 2}, "core10": [{"op": "recv", "core": 2}], "core2": multiply}
    program = read_program(write(tmp_path / "SimulationInfo", data, indent=3))
    assert (program.core_ids.tolist(), program.core_count) == ([2, 10], 11)
    assert (program.groups(2).tolist(), code_of(program).records["group"][:3].tolist()) == ([2, 4], [1, 0, 1])
    assert "count the cores written" in program.assumptions[0]
    assert "no `array_group_map`" in program.assumptions[1]


@pytest.mark.parametrize(
    ("instruction", "cause"),
    [
        ({"op": "vvad"}, "'vvad' is not known; did you mean 'vvadd'"),
        ({"op": "LD"}, "did you mean 'ld'"),
        ({"op": "vsoftmax"}, "not in the instruction set"),
        ({"rd": 1}, "no `op`"),
        ({"op": "sldi", "rd": 32}, "register 32, which does not exist"),
        ({"op": "vvadd", "rs2": -1}, "register -1"),
        ({"op": "wait", "event_register": 32}, "event counter 32"),
        ({"op": "ld", "size": -1}, "`size` is -1"),
        ({"op": "sldi", "imm": 2**31}, "`imm` is 2147483648"),
        ({"op": "sldi", "imm": 10**400}, "huge"),
        ({"op": "sldi", "imm": "7"}, "must be a number"),
        ({"op": "sldi", "imm": float("nan")}, "must be a number"),
        ({"op": "ld", "offset": 4}, "`offset` must be an object"),
        ([1], "must be an object"),
    ],
)
def test_a_bad_instruction_is_named_with_its_line(tmp_path, either_reader, instruction, cause):
    head = '{"config": {"core_cnt": 2},\n"core1": [{"op": "nop"},\n{"op": "nop"},\n  '
    error = refusal(write(tmp_path / "p.json", head + json.dumps(instruction) + "]}"))
    assert (error.line, error.column, error.place) == (4, 3, "core 1, instruction 2")
    assert cause in error.cause


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (document([FILL, {"op": "send", "core": 1}]), "core 0, instruction 1: `send` names core 1, which does not"),
        (document([], [{"op": "mvmul", "group": 2, "mbiw": 8}]), "core 1, instruction 0: `mvmul` names group 2"),
        (document([{"op": "mvmul"}]), "`mbiw`"),
        (document([{"op": "mvmul", "mbiw": 8}], array_group_map=None), "group 0, which does not exist"),
        (document([], array_group_map={"core0": [0]}), "array_group_map.core0"),
        (document([], array_group_map=[]), "array_group_map: must be an object"),
        (document([], array_group_shapes={"core0": [[1, 1]]}), "array_group_shapes"),
        (document([], core_cnt=0), "core_cnt"),
        (document([], core_cnt="1"), "core_cnt"),
        (document([], core_cnt=4097), "limit of 4,096"),
        (document([], core_cnt="1"), "not the text '1'"),
        (document([], notes=json.loads("[" * 100 + "]" * 100)), "limit of 100 levels"),
        (document(7), "must be an array"),
        ({"config": {"core_cnt": 1}}, "holds no core"),
        ({"config": {"core_cnt": 1}, "core5000": []}, "limit is 4,096"),
        ({"core0": []}, 'no "config"'),
        ({"chip_config": {}}, "is a chip file"),
        ({}, "is not a program"),
        ("module {}", "is not a program"),
        (" \n", "empty"),
        ('{"core0": [], "core0": []}', "given twice"),
        ('{"config": {"core_cnt": 1}, "core0": []} {}', "more text"),
        ('{"core0": [{"op": "nop"},]}', "not valid JSON"),
        pytest.param('{"config": ' + "[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_a_bad_program_is_refused(tmp_path, data, words):
    assert words in str(refusal(write(tmp_path / "p.json", data)))


def test_every_cut_is_called_a_cut(tmp_path, either_reader):
    text = json.dumps(document(random_instructions(6, 3), [FILL]))
    for end in range(1, len(text)):
        assert "cut off" in refusal(write(tmp_path / "p.json", text[:end])).cause, text[:end]
    (tmp_path / "p.gz").write_bytes(gzip.compress(text.encode())[:-20])
    assert "cut off" in refusal(tmp_path / "p.gz").cause
    assert "no such file" in refusal(tmp_path / "missing.json").cause


@pytest.mark.parametrize(
    ("module", "name", "value", "text"),
    [
        (json_cores, "MAX_INSTRUCTIONS", 299, ""),
        (json_stream, "MAX_PROGRAM_BYTES", 1000, ""),
        (json_stream, "MAX_DECODED_BYTES", 1000, ""),
        (json_cores, "MAX_ODD_INSTRUCTIONS", 100, ""),
        (validation, "MAX_GROUPS_IN_ALL", 1, ""),
        (json_stream, "MAX_VALUE_BYTES", 1024, '"note": "' + "x" * 2000 + '",'),
        (json_stream, "MAX_VALUE_BYTES", 1024, " " * 3000),
    ],
    ids=lambda value: str(value)[:20],
)
@always_compiled()
def test_limits(tmp_path, monkeypatch, module, name, value, text):
    oddly_spelled = json.dumps(document([FILL] * 300)).replace('"len"', r'"l\u0065n"')
    path = write(tmp_path / "p.json", "{" + text + oddly_spelled[1:])
    assert len(read_program(path)) == 300
    monkeypatch.setattr(json_stream, "CHUNK_BYTES", 512)
    monkeypatch.setattr(module, name, value)
    assert f"limit of {value:,}" in refusal(path).cause


def binary_core(*records, version=1, count=None):
    body = b"".join(struct.pack("<4B4i", *record) for record in records)
    return b"PIMB" + struct.pack("<II", version, len(records) if count is None else count) + body


@pytest.fixture
def folder(tmp_path):
    pim = tmp_path / "pim"
    pim.mkdir()
    write(pim / "config.json", document([], [])["config"])
    write(pim / "core_0.json", [FILL])
    write(pim / "core_1.json", [FILL])
    (pim / "core_1.pim").write_bytes(binary_core((3, 1, 2, 0, 5, 0, 0, 0), (29, 4, 0, 9, 0, 1, 8, 96)) + b"rest")
    write(pim / "weights.bin", "ignored")
    return pim


def test_a_folder_by_any_of_its_names(folder):
    for path in (folder, folder.parent, folder / "config.json"):
        program = read_program(str(path))
        assert [code_of(program).text(row) for row in (1, 2)] == [
            "sadd r1, r2, r5",
            "send r4, core=0, size=96, offset_select=1, offset_value=8",
        ]
    assert code_of(program).records["rs2"][1] == 0
    assert "Times use r0" in program.assumptions[0]
    assert len(read_program(example("hang")).core_ids) == 6


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("core_0.json", None, "neither core_0.json nor core_0.pim"),
        ("config.json", None, "config.json: cannot be read"),
        ("core_2.json", b"[]", "is for core 2"),
        ("core_0.json.bak", b"[]", "is not named"),
        ("core_0.json", b'[{"op": "sync", "core": 7}]', "core_0.json: core 0, instruction 0: `sync` names core 7"),
        ("core_1.pim", b"", "empty"),
        ("core_1.pim", b"[]", "starts with PIMB"),
        ("core_1.pim", b"PIMB\1", "cut off"),
        ("core_1.pim", binary_core(version=2), "version 2"),
        ("core_1.pim", binary_core((0,) * 8, count=2), "counts 2 instructions, but it holds 1"),
        ("core_1.pim", binary_core(count=2**32 - 1), "limit"),
        ("core_1.pim", binary_core((0,) * 8, (33,) * 8), "byte 32: core 1, instruction 1: `rd` names register 33"),
        ("core_1.pim", binary_core((200, *(0,) * 7)), "opcode 200"),
        ("core_1.pim", binary_core((21, *(0,) * 7)), "vsoftmax"),
        ("core_1.pim", binary_core((10, 0, 0, 0, 256, 0, 0, 1)), "register 256"),
    ],
)
def test_a_bad_folder_is_refused(folder, name, content, words):
    (folder / name).unlink() if content is None else (folder / name).write_bytes(content)
    assert words in str(refusal(folder))


def test_one_core_alone_is_refused(folder, tmp_path):
    assert all("give the folder" in refusal(folder / name).cause for name in ("core_0.json", "core_1.pim"))
    (tmp_path / "empty").mkdir()
    assert "holds no program" in refusal(tmp_path / "empty").cause


@needs_corpus
def test_the_corpus():
    folder = CORPUS / "programs"
    for name in ("compiled/rescnn_batch.gz", "random/mix_03.gz"):
        data = json.loads(gzip.decompress((folder / name).read_bytes()))
        cores = [data.get(f"core{core}", []) for core in range(data["config"]["core_cnt"])]
        assert (
            code_of(read_program(folder / name)).records.tolist()
            == assemble(one for core in cores for one in core).tolist()
        )
    forms = ("compiled/lenet_element.gz", "folders/lenet_json", "folders/lenet_binary")
    assert len({read_program(folder / name).digest for name in forms}) == 1
    assert read_program(folder / "compiled/mlp_element_no_group_map.gz").groups(0).tolist() == [1, 2, 4]


@pytest.mark.parametrize(("alias", "name"), [("vsub", "vvsub"), ("vsigmoid", "vsigm")])
def test_a_compilers_other_spelling_is_read_and_said(tmp_path, either_reader, alias, name):
    program = read_program(write(tmp_path / "p.json", document([{"op": alias, "len": 2}] * 3)))
    assert program.instructions["op"].tolist() == [name] * 3
    assert f"in 3 instructions; the first is core 0, instruction 0: `{alias}` for `{name}`" in program.assumptions[0]
