"""Plotly charts. Their backgrounds are transparent, to suit light and dark mode."""

from html import escape
from itertools import cycle
from typing import Any

import gradio as gr
import plotly.graph_objects as go

from seqdemo.inference.rendering import truncate_text

# These repeat tokens.css, as Plotly parses colors itself. On the page, CSS sets the text's color.
_FONT_FAMILY = "Pretendard Variable, system-ui, sans-serif"
_TEXT_COLOR = "#1a1f2e"
_GRID_COLOR = "rgba(124,134,162,0.22)"
_ACCENT_COLOR = "#6366f1"
_NEGATIVE_COLOR = "#ea580c"
_LINE_COLORS = (_ACCENT_COLOR, _NEGATIVE_COLOR, "#059669", "#db2777", "#0891b2")
_LINE_DASHES = ("solid", "dash", "dot", "dashdot")
_MAX_LABEL_CHARACTERS = 32
_MAX_LABEL_LINE_CHARACTERS = 16
_MAX_MARKED_POINTS = 39  # a longer line has no markers


def create_plot(element_id: str) -> gr.Plot:
    """Create a hidden plot component without a label or frame."""
    return gr.Plot(show_label=False, container=False, visible=False, elem_id=element_id)


def build_weight_chart(features: list[tuple[str, float]], x_title: str) -> go.Figure:
    """Build a horizontal bar chart from each feature's (name, weight), colored by sign."""
    names, weights = zip(*reversed(features), strict=True)
    colors = [_NEGATIVE_COLOR if weight < 0 else _ACCENT_COLOR for weight in weights]
    trace = go.Bar(x=weights, orientation="h", marker_color=colors, hoverinfo="x")
    xaxis = {"title": x_title, "zeroline": True, "zerolinecolor": _GRID_COLOR}
    # The labels are positioned by index, as Plotly merges duplicates.
    yaxis = {"tickvals": list(range(len(names))), "ticktext": list(map(_wrap_label, names))}
    return _build_figure(trace, height=90 + 26 * len(names), xaxis=xaxis, yaxis=yaxis)


def build_line_chart(lines: list[tuple[str, list[Any]]], x_title: str, y_title: str) -> go.Figure:
    """Build a line chart from each line's name and (x, y) points."""
    styles = zip(cycle(_LINE_COLORS), cycle(_LINE_DASHES), strict=False)
    traces = [
        go.Scatter(
            x=[x for x, _ in points],
            y=[y for _, y in points],
            name=escape(name, quote=False),
            mode="lines+markers" if len(points) <= _MAX_MARKED_POINTS else "lines",
            line={"color": color, "dash": dash, "width": 2.5},
        )
        for (name, points), (color, dash) in zip(lines, styles, strict=False)
    ]
    yaxis = {"title": y_title, "showgrid": True, "gridcolor": _GRID_COLOR}
    figure = _build_figure(traces, height=260, xaxis={"title": x_title}, yaxis=yaxis)
    return figure.update_layout(legend={"orientation": "h", "y": 1, "yanchor": "bottom"})


def _wrap_label(label: str) -> str:
    """Escape `label`, and break a long one at the space nearest its middle, to fit a phone."""
    label = truncate_text(label, _MAX_LABEL_CHARACTERS)
    lines = [label]
    spaces = [index for index, character in enumerate(label) if character == " "]
    if spaces and len(label) > _MAX_LABEL_LINE_CHARACTERS:
        offset = min(spaces, key=lambda index: abs(2 * index - len(label)))
        lines = [label[: offset + 1], label[offset + 1 :]]
    return "<br>".join(escape(line, quote=False) for line in lines)


def _build_figure(traces: Any, height: int, **axes: dict[str, Any]) -> go.Figure:
    axis_defaults = {
        "automargin": True,
        "fixedrange": True,
        "showgrid": False,
        "zeroline": False,
        "ticks": "",
        "ticklabelstandoff": 6,
    }
    layout = {
        "template": {},
        "height": height,
        "margin": {"l": 8, "r": 8, "t": 24, "b": 8},
        "font": {"color": _TEXT_COLOR, "size": 13, "family": _FONT_FAMILY},
        "dragmode": False,
        "barcornerradius": 4,
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
    }
    return go.Figure(traces, layout | {name: axis_defaults | axis for name, axis in axes.items()})
