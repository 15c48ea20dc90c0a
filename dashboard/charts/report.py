"""A comparison as one HTML file that needs no network and no server."""

import json

import plotly.graph_objects as go
from jinja2 import Environment
from plotly.offline import get_plotlyjs

from dashboard import colours
from dashboard.charts import toolbar
from dashboard.charts.confusion import confusion_matrix
from dashboard.charts.curves import curves
from dashboard.charts.speakers import speaker_dots
from dashboard.workflows.evaluate.comparison import Comparison
from vvad.methods.registry import title_of

_PAGE = Environment(autoescape=True).from_string(
    """<!doctype html>
<html lang="en"><meta charset="utf-8"><title>VVAD Workbench: comparison</title>
<style>
body { max-width: 1200px; margin: 2rem auto; padding: 0 1rem; font: 15px/1.5 system-ui, sans-serif; }
table { border-collapse: collapse; border: 0; font-variant-numeric: tabular-nums; }
th, td { padding: 3px 12px; border: 0; border-bottom: 1px solid #ddd; text-align: right; }
tr > :first-child { text-align: left; }
.matrices { display: grid; grid-template-columns: repeat(auto-fill, 280px); gap: 12px; }
</style>
<script>{{ plotly | safe }}</script>
<h1>Visual voice activity detection: comparison</h1>
<p>{{ caption }}</p>
<p>Run on {{ run.made.strftime("%Y-%m-%d %H:%M") }} UTC with seed {{ run.seed }},
on labels <code>{{ run.snapshot }}</code>.{% if stale %} <b>{{ stale }}</b>{% endif %}</p>
{% for title, table in tables %}<h2>{{ title }}</h2>{{ table | safe }}{% endfor %}
<h2>Confusion matrices</h2>
<div class="matrices">{% for matrix in matrices %}{{ matrix | safe }}{% endfor %}</div>
{% for title, chart in charts %}<h2>{{ title }}</h2>{{ chart | safe }}{% endfor %}
<h2>Parameters</h2>
{% for name, parameters in methods %}
<details><summary>{{ name }}</summary><pre>{{ parameters }}</pre></details>{% endfor %}
</html>"""
)


def html_report(comparison: Comparison, *, stale: str = "") -> str:
    """Return the whole page. `stale` says what has changed since the run, if anything has."""
    results = comparison.results
    best, styles = next(iter(results)), colours.of_methods(results)
    tables = [
        ("Leaderboard", comparison.leaderboard().set_index("Method").T.rename_axis(columns=None).to_html()),
        (f"{title_of(best)} against the others", comparison.gaps(best).to_html(index=False)),
    ]
    if len(apart := comparison.by_familiarity()):
        tables.append(("Videos that may flatter a method, apart", apart.to_html(index=False)))
    sweeps, chosen = (
        {name: part(name) for name in results} for part in (comparison.sweep, comparison.confusion)
    )
    charts = [("Curves", curves(sweeps, chosen))]
    if len(speakers := comparison.by_speaker("balanced_accuracy")):
        charts.append(("Speakers", speaker_dots(speakers, "Balanced accuracy")))
    return _PAGE.render(
        plotly=get_plotlyjs(),
        caption=comparison.caption,
        run=comparison.runs[0],
        stale=stale,
        tables=tables,
        matrices=[
            _html(confusion_matrix(r["confusion"], title_of(n), styles[n].colour)) for n, r in results.items()
        ],
        charts=[(title, _html(figure)) for title, figure in charts],
        methods=[(title_of(run.method), json.dumps(run.parameters, indent=2)) for run in comparison.runs],
    )


def _html(figure: go.Figure) -> str:
    figure.update_layout(template="plotly_white")
    return figure.to_html(full_html=False, include_plotlyjs=False, config=toolbar.FULL)
