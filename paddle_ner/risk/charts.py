"""The report's Plotly figures. They are plain dicts, because Plotly's builders are slow to import."""

import html
from collections import Counter
from datetime import date, timedelta
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from paddle_ner.risk.analysis import RiskAnalysis
from paddle_ner.risk.comparisons import Subject
from paddle_ner.risk.graph import Edge, Node
from paddle_ner.risk.translations import load_translations

type Figure = dict[str, Any]

_MAX_FRUITS, _MAX_TRENDS, _MAX_EDGES, _MAX_PERIODS = 15, 5, 12, 120
_LABEL_CHARACTERS = 12
_MIN_COLOUR_DENOMINATOR = 20
_NODE_COLOURS = {"Store": "#c77d0a", "Hazard": "#b3261e", "Fruit": "#2e8b57"}


def read_plotly_script() -> str:
    """Return the source of plotly.js, without importing Plotly."""
    spec = find_spec("plotly")
    assert spec and spec.origin
    return (Path(spec.origin).parent / "package_data" / "plotly.min.js").read_text(encoding="utf-8")


def create_figures(analysis: RiskAnalysis, language: str) -> dict[str, Figure]:
    """Return the figures that have data, by name."""
    figures = {
        name: create_figure(analysis, language)
        for name, create_figure in (
            ("heat", _create_heatmap),
            ("trend", _create_trend_chart),
            ("graph", _create_sankey),
        )
    }
    return {name: figure for name, figure in figures.items() if figure}


def _format_label(name: str) -> str:
    """Truncate and escape `name`. Plotly interprets some HTML in labels, including links."""
    label = " ".join(name.split())
    return html.escape(
        label if len(label) <= _LABEL_CHARACTERS + 2 else f"{label[:_LABEL_CHARACTERS]}…", quote=False
    )


def _count_hazards(analysis: RiskAnalysis) -> dict[str, int]:
    """Return the review count of each hazard that occurs, in descending order of severity."""
    counts = {
        key: len(analysis.hazard_counts.cases.get((Subject("file"), key), ()))
        for key in analysis.taxonomy.hazards
    }
    return {key: count for key, count in counts.items() if count}


def _create_heatmap(analysis: RiskAnalysis, language: str) -> Figure | None:
    hazard_counts, hazards = analysis.hazard_counts, list(_count_hazards(analysis))
    fruit_counts = Counter(
        {node.name: len(rows) for node, rows in analysis.graph.nodes.items() if node.type == "Fruit"}
    )
    fruits = [Subject("fruit", name) for name, _ in fruit_counts.most_common(_MAX_FRUITS)]
    if not fruits:
        return None
    totals = [hazard_counts.daily_counts[fruit].total() for fruit in fruits]
    counts = [[len(hazard_counts.cases.get((fruit, hazard), ())) for hazard in hazards] for fruit in fruits]
    rates = [[100 * count / total for count in row] for row, total in zip(counts, totals, strict=True)]
    # A fruit with one review and one complaint has a rate of 100%, but must not be the darkest cell.
    colour_values = [
        [100 * count / max(total, _MIN_COLOUR_DENOMINATOR) for count in row]
        for row, total in zip(counts, totals, strict=True)
    ]
    trace = {
        "type": "heatmap",
        "z": colour_values,
        "customdata": rates,
        "text": [[count or "" for count in row] for row in counts],
        "texttemplate": "%{text}",
        "hovertemplate": "%{customdata:.1f}%<extra></extra>",
        "colorscale": [[0, "#fafafa"], [0.25, "#fbd5b5"], [0.6, "#ee8a5a"], [1, "#a81e17"]],
        "zmin": 0,
        "xgap": 2,
        "ygap": 2,
        "colorbar": {"ticksuffix": "%", "thickness": 10, "outlinewidth": 0},
    }
    names = [f"{_format_label(fruit.name)} ({total:,})" for fruit, total in zip(fruits, totals, strict=True)]
    labels = [html.escape(analysis.taxonomy.get_label(hazard, language), quote=False) for hazard in hazards]
    layout = {
        "height": 110 + 30 * len(fruits),
        "xaxis": _create_axis(labels) | {"side": "top"},
        "yaxis": _create_axis(names) | {"autorange": "reversed"},
    }
    return {"data": [trace], "layout": layout}


def _create_axis(labels: list[str]) -> dict[str, Any]:
    defaults = {"showgrid": False, "zeroline": False, "ticks": "", "automargin": True, "fixedrange": True}
    return defaults | {"tickvals": list(range(len(labels))), "ticktext": labels}


def _create_trend_chart(analysis: RiskAnalysis, language: str) -> Figure | None:
    hazard_counts, whole_file = analysis.hazard_counts, Subject("file")
    days = {day: count for day, count in hazard_counts.daily_counts[whole_file].items() if day}
    if len(days) < 2 or not hazard_counts.last_day:
        return None
    last_day, day_count = hazard_counts.last_day, (hazard_counts.last_day - min(days)).days + 1
    period_days = 1 if day_count <= 21 else 7 if day_count <= 7 * 40 else max(30, day_count // _MAX_PERIODS)

    def get_period_end(day: date) -> date:
        """Align the periods to `last_day`, so that the latest one is complete."""
        return last_day - timedelta(days=(last_day - day).days // period_days * period_days)

    review_counts: Counter[date] = Counter()
    for day, count in days.items():
        review_counts[get_period_end(day)] += count
    ends, traces = sorted(review_counts), []
    rising = [alert.hazard for alert in analysis.alerts if alert.is_rising]
    most_frequent = [hazard for hazard, _ in Counter(_count_hazards(analysis)).most_common()]
    for hazard in list(dict.fromkeys(rising + most_frequent))[:_MAX_TRENDS]:
        case_days = (
            findings[0].complaint.day for findings in hazard_counts.cases[whole_file, hazard].values()
        )
        case_counts = Counter(map(get_period_end, filter(None, case_days)))
        traces.append(
            {
                "name": html.escape(analysis.taxonomy.get_label(hazard, language), quote=False),
                "x": [end.isoformat() for end in ends],
                "y": [round(100 * case_counts[end] / review_counts[end], 2) for end in ends],
                "text": [f"{case_counts[end]} / {review_counts[end]}" for end in ends],
                "mode": "lines+markers",
            }
        )
    layout = {
        "height": 360,
        "legend": {"orientation": "h", "y": 1.02, "yanchor": "bottom"},
        "xaxis": {
            "title": {"text": load_translations(language)["period"].format(period_days)},
            "tickformat": "%Y-%m-%d",
            "automargin": True,
        },
        "yaxis": {"ticksuffix": "%", "rangemode": "tozero", "automargin": True},
    }
    return {"data": traces, "layout": layout}


def _create_sankey(analysis: RiskAnalysis, language: str) -> Figure | None:
    """Return a Sankey diagram of stores, hazards and fruits. Edges with an alert outrank larger ones."""
    alerted = {(alert.subject.type.title(), alert.subject.name, alert.hazard) for alert in analysis.alerts}
    edges = analysis.graph.edges

    def get_priority(edge: Edge) -> tuple[bool, int]:
        return (*edge.source, edge.target.name) in alerted, len(edges[edge])

    selected_edges = []
    for node_type in ("Store", "Fruit"):
        candidates = [edge for edge in edges if (edge.source.type, edge.target.type) == (node_type, "Hazard")]
        selected_edges += sorted(candidates, key=get_priority, reverse=True)[:_MAX_EDGES]
    if not selected_edges:
        return None
    node_indices = {
        node: index
        for index, node in enumerate(
            dict.fromkeys(node for edge in selected_edges for node in (edge.source, edge.target))
        )
    }
    pairs = [
        (edge.source, edge.target)[:: 1 if edge.source.type == "Store" else -1] for edge in selected_edges
    ]
    names = [
        analysis.taxonomy.get_label(name, language) if node_type == "Hazard" else name
        for node_type, name in node_indices
    ]
    trace = {
        "type": "sankey",
        "arrangement": "fixed",
        "node": {
            "label": list(map(_format_label, names)),
            "color": [_NODE_COLOURS[node.type] for node in node_indices],
            **_compute_node_positions(
                list(node_indices), {edge: len(edges[edge]) ** 0.5 for edge in selected_edges}
            ),
            "thickness": 12,
            "pad": 16,
            "line": {"width": 0},
            "hoverinfo": "none",
        },
        "link": {
            "source": [node_indices[left] for left, _ in pairs],
            "target": [node_indices[right] for _, right in pairs],
            "value": [
                len(edges[edge]) ** 0.5 for edge in selected_edges
            ],  # keeps a small store's edge visible
            "customdata": [len(edges[edge]) for edge in selected_edges],
            "color": [
                "rgba(179,38,30,.45)" if get_priority(edge)[0] else "rgba(88,97,116,.18)"
                for edge in selected_edges
            ],
            "hovertemplate": "%{source.label} · %{target.label}: %{customdata}<extra></extra>",
        },
    }
    return {"data": [trace], "layout": {"height": 160 + 16 * len(selected_edges)}}


def _compute_node_positions(nodes: list[Node], widths: dict[Edge, float]) -> dict[str, list[float]]:
    """Return one column per node type. By default, Plotly puts a hazard without a fruit among the fruits."""
    sides: Counter[tuple[Node, str]] = Counter()
    for edge, width in widths.items():
        sides.update({(edge.source, ""): width, (edge.target, edge.source.type): width})
    gap = sum(widths.values()) / len(widths) * 0.7
    sizes = {node: max(size for (owner, _), size in sides.items() if owner == node) + gap for node in nodes}
    node_types = [node_type for node_type in _NODE_COLOURS if any(node.type == node_type for node in nodes)]
    x_positions, y_positions = [], []
    for index, node in enumerate(nodes):
        offset, column_height = (
            sum(sizes[other] for other in subset if other.type == node.type)
            for subset in (nodes[:index], nodes)
        )
        x_positions.append(0.01 + 0.98 * node_types.index(node.type) / (len(node_types) - 1))
        y_positions.append((offset + sizes[node] / 2) / column_height)
    return {"x": x_positions, "y": y_positions}
