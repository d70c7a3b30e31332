import gzip

import pandas as pd
import pytest

from pimviz import PimvizError
from pimviz.support import files
from pimviz.support.units import format_bytes, format_ns, format_pj, plural


@pytest.mark.parametrize(
    "saved", [b"a\nb\n", b"a\r\nb\r\n", b"\xef\xbb\xbfa\nb\n", gzip.compress(b"\xef\xbb\xbfa\r\nb\r\n", mtime=0)]
)
def test_text_reads_the_same_however_it_was_saved(tmp_path, saved):
    (tmp_path / "f").write_bytes(saved)
    assert files.read_text(tmp_path / "f") == "a\nb\n"


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (None, "f: cannot be read: no such file"),
        (b"", "f: the file is empty"),
        (b"one\ntwo \xff", "f:2: is not UTF-8"),
        (gzip.compress(b"text" * 100, mtime=0)[:-9], "f: the gzip data is cut off"),
        (gzip.compress(bytes(2000), mtime=0), "f: is larger than the limit of 1,000 bytes"),
    ],
)
def test_an_unreadable_file_is_named_with_its_cause(tmp_path, saved, message):
    if saved is not None:
        (tmp_path / "f").write_bytes(saved)
    with pytest.raises(PimvizError, match=message):
        files.read_text(tmp_path / "f", limit=1000)


@pytest.mark.parametrize(("text", "message"), [('{\n "a": }', r"f:2:7: is not valid JSON"), ("[" * 10**5, "nested")])
def test_bad_json(tmp_path, text, message):
    (tmp_path / "f").write_text(text)
    with pytest.raises(PimvizError, match=message):
        files.read_json(tmp_path / "f")


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "f").write_text("old")
    with pytest.raises(KeyboardInterrupt), files.replacing(tmp_path / "f") as temporary:
        temporary.write_text("half of the new")
        raise KeyboardInterrupt
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("f", "old")]


def test_writing_into_a_missing_folder_names_the_target(tmp_path):
    with pytest.raises(PimvizError, match=r"out\.html: cannot be written"):
        files.write_text(tmp_path / "absent" / "out.html", "")


def test_no_csv_cell_is_a_formula_and_numbers_stay_numbers():
    frame = pd.DataFrame({"=head": ["=1+1", "@x", "plain"], "kind": pd.Categorical(["-a", "b", None]), "n": [-1, 2, 3]})
    assert files.csv_text(frame).splitlines() == ["'=head,kind,n", "'=1+1,'-a,-1", "'@x,b,2", "plain,,3"]


def test_units():
    assert [format_bytes(n) for n in (0, 1023, 55296, 5644800)] == ["0 B", "1,023 B", "54 KiB", "5.38 MiB"]
    assert format_bytes(76032) == "74.3 KiB"  # 74.25, as the page rounds it
    assert [format_ns(41000), format_ns(0.5), format_pj(2093)] == ["41 µs", "0.5 ns", "2.09 nJ"]
    assert [plural(1, "core"), plural(1200, "core")] == ["1 core", "1,200 cores"]
