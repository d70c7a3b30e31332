"""What a saved notebook shows in place of an explorer whose kernel is gone."""

from __future__ import annotations

import jinja2
from markupsafe import Markup

from pimviz.workspace import Workspace

# JupyterLab shows an error for a widget without a kernel. The style shows either the summary or a living widget.
_TEMPLATE = jinja2.Template(
    """\
<style>
.jp-OutputArea-child:has(.pv-summary):has(+ .jp-OutputArea-child .pv),
.jp-OutputArea-child:has(.pv-summary) + .jp-OutputArea-child:not(:has(.pv)) { display: none; }
</style>
<div class="pv-summary tex2jax_ignore mathjax_ignore">
<p><b>pimviz explorer.</b> Run this cell to open it.</p>
{% if problem %}<pre>{{ problem }}</pre>{% elif workspace %}<div>{{ workspace }}</div>{% endif %}
{% for tab, headline in headlines.items() %}<div><b>{{ tab }}:</b> {{ headline }}</div>{% endfor %}
</div>""",
    autoescape=True,
)


def summary(workspace: Workspace, problem: str | None, headlines: dict[str, str]) -> str:
    """HTML: what was open, and the last headline of each screen that was looked at."""
    described = Markup(workspace._repr_html_()) if workspace.name else None
    return _TEMPLATE.render(workspace=described, problem=problem, headlines=headlines)
