"""Progress in a real notebook kernel."""

import nbformat
from nbclient import NotebookClient

CELL = """
from pimviz.support import progress
progress._QUIET_SECONDS = 0
with progress.progress("<b>Work</b>", 4) as report:
    report(1)
"""


def test_a_saved_notebook_keeps_no_widget_and_no_bar():
    notebook, shown = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(CELL)]), []

    class Watching(NotebookClient):
        def process_message(self, message, *rest):
            shown.append(message["content"].get("data", {}).get("text/html"))
            return super().process_message(message, *rest)

    Watching(notebook, timeout=60).execute()
    assert '&lt;b&gt;Work&lt;/b&gt; <progress value="0.250"></progress> 25%' in shown
    assert [output["data"] for output in notebook.cells[0].outputs] == [{"text/plain": ""}]
    assert "widgets" not in notebook.metadata
