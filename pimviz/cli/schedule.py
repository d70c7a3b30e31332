"""`pimviz schedule`."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Annotated

import typer

from pimviz.cli.common import JsonFlag, app, print_table
from pimviz.support.files import csv_text, write_text
from pimviz.support.outputs import check_outputs


@app.command()
def schedule(
    source: Annotated[Path, typer.Argument(metavar="GRAPH", help="A task graph in JSON, a spat dump or a workspace.")],
    cores: Annotated[int | None, typer.Option("--cores", "-c", min=1, help="[default: as many as help]")] = None,
    algorithm: Annotated[str, typer.Option("--algorithm", "-a", help="best, heft or dcp.")] = "best",
    effort: Annotated[float, typer.Option(help="How much work `best` does, as a multiple of the usual.")] = 1,
    hidden_edges: Annotated[
        bool, typer.Option("--hidden-edges", help="Of a dump: keep the dependencies that Raptor's rule misses.")
    ] = False,
    cost_per_byte: Annotated[float, typer.Option(help="Of a dump: what an edge weighs for each byte.")] = 1,
    csv: Annotated[Path | None, typer.Option(help="Also write the table as CSV.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Give each task of a graph a core and a start."""
    from pimviz.analysis import scheduling
    from pimviz.analysis.scheduling.graph import notes
    from pimviz.analysis.scheduling.schedules import detail, headline

    if hidden_edges or cost_per_byte != 1:
        graph = scheduling.task_graph(source, hidden_edges=hidden_edges, cost_per_byte=cost_per_byte)
    else:
        graph = scheduling.as_graph(source)
    check_outputs([csv], [source, graph.path])
    result = scheduling.schedule(graph, cores, algorithm.lower(), effort=effort)
    if csv is not None:
        write_text(csv, csv_text(result.tasks))
    if as_json:
        facts = ("makespan", "lower_bound", "cores", "cores_used", "algorithm", "method")
        answer = {name: getattr(result, name) for name in facts}
        tasks = result.tasks.astype(object).where(result.tasks.notna(), None).to_dict("records")
        print(json.dumps(answer | {"notes": notes(graph), "tasks": tasks}))
        return
    print(f"{headline(result)}.\n{detail(result)}.\n")
    print_table(result.tasks.sort_values(["core", "start"]).convert_dtypes(), False, "no tasks")
