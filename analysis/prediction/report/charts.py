"""The charts of a predictor's held-out performance."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.ticker import MaxNLocator
from sklearn.metrics import roc_curve

from analysis.reports.figures import ACCENT, LINE_COLOURS, MUTED, Chart, drawing, plain_label

_DASHED = (0, (2, 1))


def scatter_chart(held_out: pd.DataFrame, *, target: str, classify: bool, simulated: bool) -> Chart:
    files: dict[str, bytes] = {}
    with drawing(files, height=4.0, simulated=simulated) as axes:
        many = len(held_out) > 200
        axes.scatter(
            held_out["model_prediction"],
            held_out["rating"],
            s=9 if many else 20,
            color=ACCENT,
            alpha=0.45 if many else 0.75,
            linewidths=0,
        )
        if not classify:
            middle = held_out["rating"].mean()
            axes.axline((middle, middle), slope=1, color=MUTED, linewidth=1.2, linestyle=_DASHED)
        axes.set_xlabel("Model score for the positive class" if classify else "Model prediction")
        axes.set_ylabel(f"{'Simulated' if simulated else 'Human'} rating: {plain_label(target, 28)}")
        axes.grid()
    caption = "Each dot is an image, predicted by a model that had not seen it."
    return Chart(caption + ("" if classify else " On the dashed line, prediction and rating agree."), files)


def roc_chart(held_out: Mapping[str, pd.DataFrame], *, threshold: float, simulated: bool) -> Chart:
    """A curve for each method, by its label."""
    files: dict[str, bytes] = {}
    with drawing(files, height=3.8 + 0.2 * ((len(held_out) + 1) // 2), simulated=simulated) as axes:
        axes.plot([0, 1], [0, 1], color=MUTED, linewidth=1, linestyle=":")
        handles = []
        for number, table in enumerate(held_out.values()):
            false, true, _ = roc_curve(table["rating"] > threshold, table["model_prediction"])
            rounds, colour = divmod(number, len(LINE_COLOURS))
            handles += axes.plot(
                false,
                true,
                color=LINE_COLOURS[colour],
                linestyle=_DASHED if rounds else "-",
                linewidth=1.1 if number else 2,
                zorder=2 if number else 3,
            )
        axes.set(xlabel="False positive rate", ylabel="True positive rate", xlim=(-0.01, 1), ylim=(0, 1.01))
        axes.grid()
        axes.figure.legend(
            handles, [plain_label(label, 32) for label in held_out], loc="outside lower center", ncols=2
        )
    return Chart(
        f"ROC: telling images rated above {threshold:.4g} from the rest. The diagonal is chance.", files
    )


def histogram_chart(predictions: pd.DataFrame, *, target: str, simulated: bool) -> Chart:
    files: dict[str, bytes] = {}
    with drawing(files, height=3.0, simulated=simulated) as axes:
        unlike = predictions["unlike_training"]
        axes.hist(
            [predictions[target][~unlike], predictions[target][unlike]],
            bins=20,
            stacked=True,
            rwidth=0.92,
            color=LINE_COLOURS[:2],
            label=["Like the training images", "Unlike them"],
        )
        axes.set(xlabel=f"Model prediction: {plain_label(target, 28)}", ylabel="Images")
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
        axes.grid(axis="y")
        axes.figure.legend(loc="outside lower right", ncols=2)
    return Chart("How the predictions are spread.", files)
