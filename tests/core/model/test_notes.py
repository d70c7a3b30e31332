import gzip
import json
import math
import random

import numpy as np
import pytest

import pimviz
from pimviz import PimvizError
from pimviz.core.isa import json_stream
from pimviz.core.model import Operation, Stage, note_lists, notes
from pimviz.core.model.mapping import read_mapping
from pimviz.core.model.notes import read_notes
from pimviz.core.model.pairing import nodes_of_notes
from tests.core.model.compiles import MAPPING, NOTES, read

BUNDLED = pimviz.example("network") / NOTES
WHOLE = read(BUNDLED)
COPY = {"operation": "LMV", "node_index": 1, "element_num": 4} | dict.fromkeys(
    ["source_address", "source_offset", "destination_address", "destination_offset"], 0
)


@pytest.fixture(params=["decoded", "scanned"])
def either_way(request, monkeypatch):
    """A large file goes through the compiled scanner, in pieces that cut notes in two."""
    if request.param == "scanned":
        monkeypatch.setattr(note_lists, "SMALL_BYTES", 0)
        monkeypatch.setattr(json_stream, "CHUNK_BYTES", 5000)


def written(tmp_path, *cores, **parts):
    (path := tmp_path / "notes.json").write_text(json.dumps(WHOLE | {"instruction": {"core_list": cores}} | parts))
    return path


@pytest.mark.parametrize("spelling", ["compiler", "compact", "windows"])
def test_every_field_is_what_json_has(tmp_path, either_way, spelling):
    text = gzip.decompress(BUNDLED.read_bytes())
    compact = json.dumps(dict(reversed(WHOLE.items())), separators=(",", ":")).encode()
    spelled = {
        "compiler": BUNDLED.read_bytes(),
        "compact": compact,
        "windows": b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"),
    }
    (tmp_path / "n").write_bytes(spelled[spelling])
    found, cores = read_notes(tmp_path / "n"), [core or [] for core in WHOLE["instruction"]["core_list"]]
    listed = [note for core in cores for note in core]
    assert np.diff(found.starts).tolist() == list(map(len, cores))
    assert [Operation(code).name for code in found.records["operation"]] == [note["operation"] for note in listed]
    assert [Stage(code).name for code in found.records["stage"]] == [note["stage"].split("-")[0] for note in listed]
    keys = {
        "group": ["source"],
        "destination": ["destination_address"],
        "destination_offset": ["destination_offset"],
        "source": ["source_address", "source_1_address"],
        "source_offset": ["source_offset", "source_1_offset"],
        "source2": ["source_2_address"],
        "length": ["element_num", "input_element_num"],
        "output_length": ["output_element_num"],
        "pixel": ["input_cycle_index"],
        "message": ["comm_index"],
        "peer": ["to_core", "from_core"],
    }
    for field, names in keys.items():
        assert found.records[field].tolist() == [sum(note.get(name, 0) for name in names) for note in listed], field
    assert found.records["node"].tolist() == [note.get("node_index", -1) for note in listed]
    assert (found.pipeline, found.reshape) == ("element", (6, (1, 20, 6, 6)))


def test_fractions_and_noise_are_read_to_single_precision(tmp_path, either_way):
    seeded = random.Random(1)
    values = [float(np.float32(seeded.uniform(-1, 1) * 10 ** seeded.uniform(-44, 38))) for _ in range(300)]
    values += [0, -3, 1 / 49, None, math.inf]
    path = written(tmp_path, [COPY | {"operation": "LLDI", "imm_value": value} for value in values])
    path.write_text(path.read_text().replace("Infinity", "1e+9999"))  # As the compiler's JSON library spells it.
    np.testing.assert_array_equal(read_notes(path).records["imm"], np.array(values, float).astype(np.float32))


def test_odd_but_valid_spellings(tmp_path, either_way):
    path = written(tmp_path, [COPY | {"operation": "VSIGMOID", "more": {"a": [1]}, "element_num": 4.0}, COPY], None, [])
    path.write_text(path.read_text().replace('"LMV"', '"\\u004cMV"'))
    found = read_notes(path)
    assert found.records[["operation", "length"]].tolist() == [(Operation.VSIGM, 4), (Operation.LMV, 4)]
    assert (found.starts.tolist(), found.pipeline) == ([0, 2, 2, 2], "batch")


@pytest.mark.parametrize(
    ("note", "cause"),
    [
        (COPY | {"operation": "JUMP"}, "`operation` is 'JUMP', which is not one that the compiler writes"),
        ({key: value for key, value in COPY.items() if key != "element_num"}, "has no `element_num`"),
        (COPY | {"source_address": 1.5}, "`source_address` is '1.5', which is not a whole number"),
        (COPY | {"source_address": 2**40}, "not a whole number of 32 bits"),
        (COPY | {"element_num": -1}, "negative number of elements"),
        (COPY | {"operation": "MVMUL", "source": 99, "output_element_num": 1}, "names array group 99"),
        ({}, "has no `operation`"),
        (7, "must be an object"),
    ],
)
def test_a_faulty_note_is_named(tmp_path, either_way, note, cause):
    with pytest.raises(PimvizError, match=f"notes.json: core 1, note 2: .*{cause}"):
        read_notes(written(tmp_path, [COPY], [COPY, COPY, note, COPY]))


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ({"node_list": [{"name": "a"}]}, r"node_list\[0\]: must be an object with"),
        ({"node_list": WHOLE["node_list"][:2] * 2}, "'data' is given twice"),
        ({"node_list": WHOLE["node_list"][::-1]}, "does not come before"),
        ({"AG_info": [WHOLE["AG_info"][0] | {"height_end": 36}]}, r"AG_info\[0\]: its height runs from 0 to 36"),
        ({"AG_info": [WHOLE["AG_info"][0] | {"node_name": "pool1"}]}, "no Conv or Gemm"),
        ({"AG_info": [WHOLE["AG_info"][0] | {"crossbar": []}]}, "must have `node_name`"),
        ({"reshape_info": {"name": "gone"}}, "reshape_info"),
        ({"instruction": []}, "is not PIMCOMP-NN's notes"),
    ],
)
def test_faulty_tables_are_named(tmp_path, parts, cause):
    with pytest.raises(PimvizError, match=cause):
        read_notes(written(tmp_path, [COPY], **parts))


def test_cut_and_oversized_files_are_refused(tmp_path, either_way, monkeypatch):
    text = written(tmp_path, [COPY] * 9, [COPY] * 9).read_text()
    for end in random.Random(2).sample(range(1, len(text)), 25):
        (tmp_path / "cut").write_text(text[:end])
        with pytest.raises(PimvizError, match="cut off"):
            read_notes(tmp_path / "cut")
    monkeypatch.setattr(notes, "MAX_NOTES_BYTES", 100_000)
    with pytest.raises(PimvizError, match="larger than the limit of 100,000 bytes"):
        read_notes(BUNDLED)


def test_a_message_belongs_to_the_layer_that_wrote_its_first_element(tmp_path):
    def send(address, message, to):
        return {"operation": "SEND", "source_address": address, "element_num": 4, "comm_index": message, "to_core": to}

    def receive(address, message, source):
        return {
            "operation": "RECV",
            "destination_address": address,
            "element_num": 4,
            "comm_index": message,
            "from_core": source,
        }

    noisy_relu = COPY | {"operation": "VRELU", "node_index": 6, "source_address": 1, "destination_address": 20}
    first = [
        COPY,
        COPY | {"node_index": 3, "destination_offset": 3},
        send(2, 0, 1),
        send(3, 1, 1),
        send(7, 2, 1),
        noisy_relu,
    ]
    second = [receive(0, 0, 0), receive(8, 1, 0), receive(30, 2, 0), send(11, 3, 2), COPY | {"node_index": 12345}]
    found = nodes_of_notes(read_notes(written(tmp_path, first, second, [receive(0, 3, 1), receive(0, 9, 1)])))
    assert found.tolist() == [1, 3, 1, 3, -1, 1, *[1, 3, -1, 3, -1], 3, -1]


def test_the_mapping(tmp_path):
    text = (pimviz.example("network") / MAPPING).read_text()
    assert read_mapping(pimviz.example("network") / MAPPING)[1].tolist() == (0, 1, 1, 0, 1, 1)
    for broken, cause in (
        (text.replace("core_1\n", "kern_1\n"), r"m:13: expected `core_N`"),
        (text[:60], "cut off|expected"),
    ):
        (tmp_path / "m").write_text(broken)
        with pytest.raises(PimvizError, match=cause):
            read_mapping(tmp_path / "m")
