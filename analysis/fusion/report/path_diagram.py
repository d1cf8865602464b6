"""The path diagram: attributes at the edges, predictors on the left, outcomes on the right."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.patches import Ellipse, FancyArrowPatch, Patch, Rectangle

from analysis.fusion.report.canvas import attribute_origin, drawing, label, short_number
from analysis.fusion.stats.results import Stack
from analysis.fusion.stats.sem.fitting import Attempt, Fitted
from analysis.fusion.stats.syntax.model import Model
from analysis.fusion.stats.syntax.model_text import COVARIANCE, LOADING, PATH
from analysis.reports.figures import INK, MUTED, SIMULATED, Chart
from analysis.reports.lettering import text_width, wrap

# Lengths are in inches, and y runs down the page.
BOX_WIDTH, BOX_HEIGHT, ROW = 1.45, 0.24, 0.3
OVAL_WIDTH, OVAL_HEIGHT = 1.1, 0.56
LOADING_LENGTH, LAYER_STEP, BAND_GAP = 0.85, 2.25, 0.2
TABLE_ROW, TABLE_COLUMN = 0.21, 0.48
MAX_ARCS = 3


@dataclass(frozen=True)
class Node:
    x: float
    y: float
    is_factor: bool

    def edge_towards(self, other: "Node") -> np.ndarray:
        """Where a line to `other` leaves: anywhere on an oval, and at the middle of a side of a box."""
        centre, direction = np.array([self.x, self.y]), np.array([other.x - self.x, other.y - self.y])
        if self.is_factor:
            return centre + direction / np.hypot(*(2 * direction / (OVAL_WIDTH, OVAL_HEIGHT)))
        return centre + np.sign(direction) * ((BOX_WIDTH / 2, 0) if direction[0] else (0, BOX_HEIGHT / 2))


def path_diagram(attempt: Attempt, fitted: Fitted, stack: Stack) -> Chart:
    model = fitted.solution.model
    nodes = lay_out(model)
    covarying = [p for p in model.parameters if p.op == COVARIANCE and p.lhs != p.rhs and p.value != 0]
    independent = [name for name in model.constructs if name not in model.dependent]
    as_arcs = not model.paths and len(independent) <= MAX_ARCS
    tabled = [] if as_arcs or len(independent) < 2 else independent
    bottom = max(node.y for node in nodes.values()) + 0.4
    notes = _notes(
        attempt, fitted, [p.lhs + " ~~ " + p.rhs for p in covarying if {p.lhs, p.rhs} - set(independent)]
    )
    width = max(node.x for node in nodes.values()) + BOX_WIDTH / 2 + (0.9 if as_arcs else 0.03)
    width = max(width, 4.8, BOX_WIDTH + TABLE_COLUMN * len(tabled))
    lines = [line for note in notes for line in wrap(note, int(width * 16.5))]
    table_height = (len(tabled) + 2) * TABLE_ROW if tabled else 0
    height = bottom + table_height + 0.16 * len(lines) + 0.1
    origins = dict(attribute_origin(stack, name) for name in model.attributes)
    legend_rows = -(-len(origins) // 3) if len(stack.sources) > 1 else 0
    files: dict[str, bytes] = {}
    with drawing(
        files, width=width + 0.16, height=height + 0.3 * legend_rows + 0.1, simulated=stack.simulated
    ) as axes:
        axes.set(xlim=(-0.02, width), ylim=(height, 0))
        axes.set_axis_off()
        _draw_arrows(axes, nodes, fitted)
        _draw_nodes(axes, nodes, fitted, stack)
        unlinked = [set(pair.factors) for pair in attempt.unlinked]
        correlations = {pair: _correlation(fitted, *pair) for pair in combinations(independent, 2)}
        marked = {
            pair: short_number(value) + "†" * (set(pair) in unlinked) for pair, value in correlations.items()
        }
        if as_arcs:
            _draw_arcs(axes, nodes, {pair: text for pair, text in marked.items() if correlations[pair]})
        elif tabled:
            _draw_correlations(axes, tabled, marked, bottom)
        colour = SIMULATED if fitted.indices.verdict == "poor" or attempt.zeroed else MUTED
        axes.text(
            0, bottom + table_height, "\n".join(lines), size=7.5, color=colour, va="top", linespacing=1.45
        )
        if legend_rows:
            keys = [
                Patch(fc=to_rgba(colour, 0.16), ec=colour, label=words) for words, colour in origins.items()
            ]
            axes.figure.legend(handles=keys, loc="outside lower left", ncols=3, fontsize=8, columnspacing=1.2)
    caption = "Ovals are factors and boxes are rated attributes. All weights are standardised."
    if model.paths:
        caption += " Bold figures are paths; a dashed path has a 95% interval that includes zero."
    return Chart(caption, files)


def lay_out(model: Model) -> dict[str, Node]:
    """Each construct gets a band of rows to itself, so that its attributes' arrows cross nothing."""
    constructs = model.constructs
    after = [(path.rhs, path.lhs) for path in model.paths]
    after += [
        (name, factor)
        for factor, names in model.indicators.items()
        for name in names
        if name in model.indicators
    ]
    layer = dict.fromkeys(constructs, 0)
    # In a feedback loop no order is right, and the cap keeps the layers few.
    for _ in constructs:
        for earlier, later in after:
            layer[later] = max(layer[later], min(layer[earlier] + 1, len(constructs) - 1, 4))
    levels = sorted(set(layer.values()))
    placed, bands = set(constructs), {}
    for construct in constructs:
        bands[construct] = [name for name in model.indicators.get(construct, []) if name not in placed]
        placed.update(bands[construct])
    bands |= {name: [] for name in model.attributes if name not in placed}
    first_x = BOX_WIDTH + LOADING_LENGTH + OVAL_WIDTH / 2 if model.indicators else BOX_WIDTH / 2
    last_x = first_x + LAYER_STEP * (len(levels) - 1)
    right = [name for name in constructs if len(levels) > 1 and layer[name] == levels[-1]]
    left = sorted((name for name in bands if name not in right), key=lambda name: layer.get(name, 0))
    heights = {name: max(len(band) * ROW, OVAL_HEIGHT) + BAND_GAP for name, band in bands.items()}
    totals = [sum(heights[name] for name in side) for side in (left, right)]
    box_xs = (BOX_WIDTH / 2, last_x + OVAL_WIDTH / 2 + LOADING_LENGTH + BOX_WIDTH / 2)
    nodes = {}
    for side, total, box_x in zip((left, right), totals, box_xs, strict=True):
        top = (max(totals) - total) / 2
        for name in side:
            middle = top + heights[name] / 2
            x = first_x + LAYER_STEP * levels.index(layer[name]) if name in layer else box_x
            nodes[name] = Node(x, middle, name in model.indicators)
            for row, attribute in enumerate(bands[name]):
                nodes[attribute] = Node(box_x, middle + (row - (len(bands[name]) - 1) / 2) * ROW, False)
            top += heights[name]
    return nodes


def _draw_nodes(axes: Axes, nodes: dict[str, Node], fitted: Fitted, stack: Stack) -> None:
    solution = fitted.solution
    predicted = {path.lhs for path in solution.model.paths}
    for name, node in nodes.items():
        if node.is_factor:
            fill = "#dfe7f0" if name in predicted else "#f5f7fa"
            axes.add_artist(
                Ellipse((node.x, node.y), OVAL_WIDTH, OVAL_HEIGHT, fc=fill, ec=INK, lw=1, zorder=3)
            )
            lines = wrap(label(name, 30), 13, break_long_words=False)
            size = min(8.5 if len(lines) < 3 else 7, 92 / max(map(text_width, lines), default=1))
            _write(axes, node.x, node.y, "\n".join(lines), size=size, weight="bold")
        else:
            colour = attribute_origin(stack, name)[1]
            corner, tint = (
                (node.x - BOX_WIDTH / 2, node.y - BOX_HEIGHT / 2),
                0.84 + 0.16 * np.array(to_rgba(colour)),
            )
            axes.add_artist(
                Rectangle(corner, BOX_WIDTH, BOX_HEIGHT, fc=tuple(tint), ec=colour, lw=1, zorder=3)
            )
            _write(axes, node.x, node.y, label(name), size=8 if text_width(name) < 22 else 7)
        if name in predicted:
            explained = 1 - solution.parameters["std_all"][f"{name} {COVARIANCE} {name}"]
            below = node.y + (OVAL_HEIGHT if node.is_factor else BOX_HEIGHT) / 2 + 0.12
            _write(axes, node.x + 0.36, below, f"R² = {short_number(explained)}", size=8, backed=True)


def _draw_arrows(axes: Axes, nodes: dict[str, Node], fitted: Fitted) -> None:
    shown = fitted.solution.parameters.query(f"op in {(LOADING, PATH)} and (free or est != 0)").to_dict(
        "records"
    )
    ends = [(row["rhs"], row["lhs"]) if row["op"] == PATH else (row["lhs"], row["rhs"]) for row in shown]
    lines = np.array([_line(nodes[a], nodes[b], two_way=(b, a) in ends) for a, b in ends])
    for index, (row, (start, end)) in enumerate(zip(shown, lines, strict=True)):
        is_path, weight = row["op"] == PATH, row["std_all"]
        unclear = is_path and row["std_ci_low"] < 0 < row["std_ci_high"]
        colour = INK if is_path and not unclear else MUTED
        thickness = 0.8 + 2.2 * min(abs(weight), 1) if is_path else 0.7
        head = end - (end - start) / np.hypot(*(end - start)) * 0.06
        axes.plot(*zip(start, head, strict=True), color=colour, lw=thickness, ls="--" if unclear else "-")
        axes.add_artist(_arrow(head, end, "-|>", colour, size=12 if is_path else 8))
        x, y = _clear_spot(lines, index) if is_path else start + (end - start) * 0.64
        font = "bold" if is_path else "normal"
        _write(axes, x, y, short_number(weight), size=9 if is_path else 7.5, weight=font, backed=True)


def _line(source: Node, target: Node, *, two_way: bool) -> np.ndarray:
    start, end = source.edge_towards(target), target.edge_towards(source)
    if source.x == target.x:
        # Arrows within one column keep to its left, clear of the R² labels and of each other.
        return np.array([start, end]) - (0.45 if two_way and source.y > target.y else 0.12, 0)
    if not target.is_factor:
        # Several arrowheads on one point would merge into a blot.
        end[1] += np.clip((source.y - target.y) * 0.08, -BOX_HEIGHT / 3, BOX_HEIGHT / 3)
        start = source.edge_towards(Node(end[0], end[1], False))
    return np.array([start, end])


def _clear_spot(lines: np.ndarray, index: int) -> np.ndarray:
    """A point along one of the (line, end, xy) lines that no other passes near, for its label."""
    start, end = lines[index]
    spots = start + (end - start) * np.array([0.4, 0.3, 0.5, 0.2, 0.6, 0.7])[:, None]
    rest = np.delete(lines, index, axis=0)
    others = np.linspace(rest[:, 0], rest[:, 1], 60).reshape(-1, 2)
    return spots[np.linalg.norm(spots[:, None] - others, axis=2).min(axis=1, initial=0.24).argmax()]


def _correlation(fitted: Fitted, first: str, second: str) -> float:
    """The tables' estimate. After pooling, it differs a little from what the pooled parameters imply."""
    estimates = fitted.solution.parameters["std_all"]
    for relation in (f"{first} {COVARIANCE} {second}", f"{second} {COVARIANCE} {first}"):
        if relation in estimates:
            return estimates[relation]
    return fitted.solution.correlation[first][second]


def _draw_arcs(axes: Axes, nodes: dict[str, Node], correlations: dict[tuple[str, str], str]) -> None:
    for pair, text in correlations.items():
        upper, lower = sorted((nodes[name] for name in pair), key=lambda node: node.y)
        x, span = upper.x + OVAL_WIDTH / 2, lower.y - upper.y
        bulge = min(0.22 * span, 0.95)
        arc = _arrow(np.array([x, upper.y]), np.array([x, lower.y]), "<|-|>", MUTED, size=8)
        arc.set_connectionstyle("arc3", rad=-2 * bulge / span)
        axes.add_artist(arc)
        _write(axes, x + bulge, upper.y + span / 2, text, size=8, backed=True)


def _draw_correlations(
    axes: Axes, names: list[str], correlations: dict[tuple[str, str], str], top: float
) -> None:
    """Arcs among more than a few factors hide each other and the paths, so a table stands in."""
    axes.text(0, top, "Correlations", size=8, weight="bold", va="center")
    xs = BOX_WIDTH + 0.5 + TABLE_COLUMN * np.arange(len(names) - 1)
    axes.plot([0, xs[-1] + 0.05], [top + TABLE_ROW / 2] * 2, color=MUTED, lw=0.5)
    for row, name in enumerate(names):
        y = top + (row + 1) * TABLE_ROW
        axes.text(0, y, f"{row + 1}  {label(name, 22)}", size=8, va="center")
        for column, other in enumerate(names[:row]):
            axes.text(xs[column], y, correlations[other, name], size=8, ha="right", va="center")
    for column, x in enumerate(xs):
        axes.text(x, top, str(column + 1), size=8, color=MUTED, ha="right", va="center")


def _notes(attempt: Attempt, fitted: Fitted, residual_pairs: list[str]) -> list[str]:
    """What must travel with the figure when it is used without the report."""
    fit = fitted.indices
    notes = [f"N = {fit.n:,}. These data give no fit indices."]
    if fit.verdict == "untestable":
        notes = [f"N = {fit.n:,}. With no degrees of freedom, the fit cannot be tested."]
    elif fit.judged:
        indices = f"CFI = {fit.cfi:.3f}, RMSEA = {fit.rmsea:.3f}, SRMR = {fit.srmr:.3f}"
        notes = [f"N = {fit.n:,}, {indices}: {fit.verdict} fit."]
    if zero := [label(r.lhs) for r in fitted.solution.model.written if r.lhs == r.rhs and r.value == 0]:
        notes.append(
            f"{'Refit with variance' if attempt.zeroed else 'Variance'} fixed at zero: {', '.join(zero)}."
        )
    model = fitted.solution.model
    if model.equalities or any(
        each.label and model.labelled[each.label] != index for index, each in enumerate(model.parameters)
    ):
        notes.append("Some parameters are constrained. Equal ones can differ once standardised.")
    if attempt.unlinked:
        notes.append(
            "† No image was rated on both: this figure, and paths that depend on it, are not measured."
        )
    if residual_pairs:
        sizes = fitted.solution.parameters["std_all"]
        pairs = [
            f"{label(pair.replace('~~', 'with'), 60)} {short_number(sizes[pair])}" for pair in residual_pairs
        ]
        notes.append(f"Residual correlations: {'; '.join(pairs)}.")
    return notes


def _arrow(start: np.ndarray, end: np.ndarray, style: str, colour: str, *, size: float) -> FancyArrowPatch:
    ends = (start[0], start[1]), (end[0], end[1])
    return FancyArrowPatch(
        *ends, arrowstyle=style, mutation_scale=size, color=colour, lw=0.7, shrinkA=0, shrinkB=0
    )


def _write(
    axes: Axes, x: float, y: float, text: str, *, size: float, weight: str = "normal", backed: bool = False
) -> None:
    backing = {"fc": "white", "ec": "none", "pad": 0.8} if backed else None
    axes.text(
        x,
        y,
        text,
        size=size,
        weight=weight,
        ha="center",
        va="center",
        bbox=backing,
        zorder=4,
        in_layout=False,
    )
