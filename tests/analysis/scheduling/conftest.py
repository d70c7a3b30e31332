import json

import pytest

import pimviz


@pytest.fixture
def graph_of(tmp_path):
    """Writes JSON content to a file, and reads it as a graph."""

    def read(content):
        (path := tmp_path / "graph.json").write_text(json.dumps(content))
        return pimviz.read_graph(path)

    return read
