"""From one image to the result files of its concepts. The admin and the command both call this."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from PIL import Image

from analysis.concepts.images import network_view
from analysis.concepts.report.concept_figures import concept_charts
from analysis.concepts.report.concept_page import concept_page
from analysis.concepts.strengths import measure_strengths
from analysis.reports.result_files import result_files
from revision.engine.concepts.dividends import harsanyi_dividends, region_features, shapley_values
from revision.engine.concepts.network import load_network
from revision.engine.concepts.regions import region_grid
from revision.engine.concepts.settings import RELU_SIDES, check_regions
from revision.engine.networks.devices import choose_device, describe_device
from revision.errors import as_input_errors
from revision.installation import weights_folder

MAX_STRETCH = 2


def analyse_concepts(
    image: Image.Image,
    *,
    title: str,
    regions: int,
    relu: str,
    device: str,
    on_progress: Callable[[float], None],
) -> dict[str, bytes]:
    """Return the tables, figures, `summary.json` and `report.html` by file name.

    `relu` is the side of the ReLU that the pictures and tables describe. Sparsity is given for both.
    """
    with as_input_errors():
        chosen = choose_device(device)
        check_regions(regions)
        grid = region_grid(regions, width=image.width, height=image.height)
        features = region_features(
            load_network(chosen, weights_folder()),
            np.array(network_view(image)),
            grid,
            device=chosen,
            # The rest is for the figures.
            on_progress=lambda share: on_progress(0.85 * share),
        )
    sides = {}
    for side in RELU_SIDES:
        dividends = harsanyi_dividends(features, rectified=side == "after")
        sides[side] = measure_strengths(dividends, shapley_values(dividends), grid)
    strengths = sides[relu]
    warnings = []
    if max(image.size) > MAX_STRETCH * min(image.size):
        warnings.append("The network sees this long image squeezed into a square. Consider cropping it.")
    charts = concept_charts(image, grid, sides, relu)
    page = concept_page(
        sides, charts, title=title, relu=relu, grid=grid, warnings=warnings, **describe_device(chosen)
    )
    tables = {
        "dividends": strengths.concepts,
        "shapley_values": strengths.regions,
        "strength_by_size": strengths.by_size,
        "sparsity": pd.DataFrame({"relu": side, **measured.sparsity} for side, measured in sides.items()),
    }
    summary = {
        "layer": "fc6",
        "regions": regions,
        "grid": grid,
        "relu": relu,
        "effect": strengths.effect,
        "sparsity": {side: measured.sparsity for side, measured in sides.items()},
        "warnings": warnings,
        **describe_device(chosen),
    }
    on_progress(1)
    return result_files(page, tables, charts, summary, simulated=False)
