"""Pictures of an image's concepts, and charts of their sparsity."""

from collections.abc import Mapping
from math import ceil

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter
from PIL import Image

from analysis.concepts.report.canvas import panels
from analysis.concepts.strengths import NEGLIGIBLE_BELOW, REBUILT_WITHIN, Strengths
from analysis.reports.figures import ACCENT, INK, LINE_COLOURS, MUTED, Chart
from revision.engine.concepts.regions import memberships, region_map
from studies.stimuli.imaging.encoding import shrink

GALLERY_SIZE = 12
TILE_PX, MAP_PX = 240, 640
# Pictures are drawn no longer than this, so that a panorama's regions stay large enough to label.
MAX_ASPECT = 2.0


def concept_charts(
    image: Image.Image, grid: tuple[int, int], sides: Mapping[str, Strengths], relu: str
) -> dict[str, Chart]:
    strengths = sides[relu]
    concepts = strengths.concepts
    faded = "Faded regions are not part of the concept."
    return {
        "strongest_concepts": _gallery(
            image, grid, concepts.head(GALLERY_SIZE), f"The strongest concepts. {faded}"
        ),
        "strongest_by_size": _gallery(
            image,
            grid,
            concepts.drop_duplicates("size").sort_values("size"),
            f"The strongest concept of each size, with its rank among all. {faded}",
        ),
        "shapley_values": _shapley_map(image, grid, strengths.regions),
        "sparsity": _sparsity(sides),
        "rebuilding": _rebuilding(sides),
        "strength_by_size": _by_size(strengths.by_size, relu),
    }


def _pixels(image: Image.Image, long_side_px: int) -> np.ndarray:
    aspect = np.clip(image.width / image.height, 1 / MAX_ASPECT, MAX_ASPECT)
    size = round(long_side_px * min(1, aspect)), round(long_side_px / max(1, aspect))
    return np.array(shrink(image, size))


def _show(axes: Axes, pixels: np.ndarray, grid: tuple[int, int], line_width: float) -> None:
    """In coordinates that count regions."""
    rows, columns = grid
    aspect = (pixels.shape[0] / rows) / (pixels.shape[1] / columns)
    axes.imshow(pixels, extent=(0, columns, rows, 0), aspect=aspect, interpolation="none")
    axes.hlines(range(1, rows), 0, columns, color="white", linewidth=line_width)
    axes.vlines(range(1, columns), 0, rows, color="white", linewidth=line_width)


def _gallery(image: Image.Image, grid: tuple[int, int], concepts: pd.DataFrame, caption: str) -> Chart:
    pixels = _pixels(image, TILE_PX)
    height, width = pixels.shape[:2]
    faded = (205 + 0.16 * pixels.mean(2, keepdims=True)).astype(np.uint8)
    regions, members = region_map(grid, width=width, height=height), memberships(grid[0] * grid[1])
    columns = 3 if width >= height else 4
    rows = ceil(len(concepts) / columns)
    files: dict[str, bytes] = {}
    with panels(files, rows, columns, height=rows * (4.6 / columns * height / width + 0.3)) as tiles:
        for tile in tiles:
            tile.set_axis_off()
        for tile, concept in zip(tiles, concepts.to_dict("records"), strict=False):
            _show(tile, np.where(members[concept["subset"]][regions][..., None], pixels, faded), grid, 0.5)
            # Fading alone would not set a pale region apart.
            for region in np.flatnonzero(members[concept["subset"]]):
                row, column = divmod(int(region), grid[1])
                tile.add_patch(
                    Rectangle((column, row), 1, 1, fill=False, color=ACCENT, zorder=3, clip_on=False)
                )
            tile.set_title(f"#{concept['rank']:,}", loc="left", size=8.5, weight="bold", pad=3)
            tile.set_title(f"{concept['strength']:.1f}", loc="right", size=8.5, pad=3)
    return Chart(f"{caption} At the right of each is its strength.", files)


def _shapley_map(image: Image.Image, grid: tuple[int, int], regions: pd.DataFrame) -> Chart:
    pixels = _pixels(image, MAP_PX)
    plate = {"boxstyle": "round,pad=0.25", "facecolor": "white", "alpha": 0.88, "linewidth": 0}
    files: dict[str, bytes] = {}
    with panels(files, height=min(5, 4.85 * pixels.shape[0] / pixels.shape[1] + 0.1)) as (axes,):
        axes.set_axis_off()
        _show(axes, pixels, grid, 1.2)
        for region in regions.to_dict("records"):
            axes.text(
                region["column"] - 0.5,
                region["row"] - 0.5,
                f"{region['region']}: {region['contribution']:z.0%}",
                ha="center",
                va="center",
                rotation=90 if grid[1] > 6 else 0,
                color=INK,
                bbox=plate,
            )
    return Chart("Each region, by number, with its share of the whole effect on the feature.", files)


def _by_rank(curves: Mapping[str, "pd.Series[float]"], limit: float, **scales: object) -> dict[str, bytes]:
    """For each side of the ReLU, a curve of shares from the strongest concept to the weakest."""
    files: dict[str, bytes] = {}
    with panels(files, height=3.3) as (axes,):
        for (side, curve), colour in zip(curves.items(), LINE_COLOURS, strict=False):
            axes.plot(np.arange(len(curve)) + 1, curve, color=colour, label=f"{side.capitalize()} the ReLU")
        axes.axhline(limit, color=MUTED, linewidth=1.2, linestyle=(0, (2, 1)), label=f"{limit:.0%}")
        axes.set(**scales)
        axes.margins(x=0.015)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.grid(axis="y")
        axes.figure.legend(loc="outside lower right", ncols=3)
    return files


def _sparsity(sides: Mapping[str, Strengths]) -> Chart:
    strengths = {side: measured.concepts["strength"] for side, measured in sides.items()}
    files = _by_rank(
        {side: strength / strength.max() for side, strength in strengths.items()},
        NEGLIGIBLE_BELOW,
        xlabel="Concepts, from strongest to weakest",
        ylabel="Strength, against the strongest",
        ylim=(0, 1.03),
    )
    return Chart("The sparser the concepts, the sooner a curve drops under the dashed line.", files)


def _rebuilding(sides: Mapping[str, Strengths]) -> Chart:
    errors = {side: measured.concepts["rebuilding_error"] for side, measured in sides.items()}
    files = _by_rank(
        errors,
        REBUILT_WITHIN,
        xlabel="Number of strongest concepts added up",
        ylabel="Error, against the whole effect",
        yscale="log",
        ylim=(REBUILT_WITHIN / 10, 1.3 * max(1, *(error.max() for error in errors.values()))),
    )
    caption = (
        "How far the sum of the strongest concepts is from the whole effect. Above 100% the sum is worse "
        "than none, because it lacks the concepts that cancel it."
    )
    return Chart(caption, files)


def _by_size(sizes: pd.DataFrame, relu: str) -> Chart:
    files: dict[str, bytes] = {}
    with panels(files, height=3.2) as (axes,):
        span = sizes["size"], sizes["min_strength"], sizes["max_strength"]
        axes.vlines(*span, color="#a9c6de", linewidth=5, label="Weakest to strongest")
        axes.plot(sizes["size"], sizes["mean_strength"], "o-", color=ACCENT, markersize=4, label="Mean")
        axes.set(xlabel="Regions in the concept", ylabel="Strength", xticks=sizes["size"], ylim=(0, None))
        axes.grid(axis="y")
        axes.figure.legend(loc="outside lower right", ncols=2)
    return Chart(f"Strength by the number of regions in a concept, {relu} the ReLU.", files)
