"""Render a report as one HTML file that needs nothing else."""

import base64
import platform
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path

from django.template import Context, Engine

from analysis.reports.figures import Chart
from cogsite.common.wording import listed
from studies.stimuli.imaging.tagging import tagged_as_srgb

_ROOT = Path(__file__).resolve().parents[2]
# A wheel keeps the templates inside the cogsite package, and a checkout beside it.
_ENGINE = Engine(dirs=[str(_ROOT / "cogsite" / "templates"), str(_ROOT / "templates")])


def render_page(template: str, context: Mapping[str, object]) -> bytes:
    """Needs no Django settings, provided that numbers in `context` are already formatted as text."""
    return _ENGINE.get_template(template).render(Context(dict(context))).encode()


def data_url(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def thumbnail_url(jpeg: bytes) -> str:
    return data_url(tagged_as_srgb(jpeg), "image/jpeg")


def embedded(chart: Chart) -> dict[str, str]:
    """What reports/chart.html needs."""
    return {"url": data_url(chart.files["svg"], "image/svg+xml"), "caption": chart.caption.strip()}


def software_in_words() -> str:
    return listed([f"{name} {version}" for name, version in software_versions().items()])


def software_versions() -> dict[str, str]:
    versions = {}
    for name in ("cogsite", "NumPy", "pandas", "SciPy", "Matplotlib"):
        try:
            versions[name] = metadata.version(name)
        except metadata.PackageNotFoundError:
            versions[name] = "(not installed as a package)"
    return versions | {"Python": platform.python_version()}


def percent(share: float, decimals: int = 1) -> str:
    """A share as a percentage that reads 0% or 100% only when it is exactly that."""
    step = 10.0**-decimals
    if share in (0, 1):
        return f"{share:.0%}"
    if share * 100 < step / 2:
        return f"<{step:.{decimals}f}%"
    if share * 100 >= 100 - step / 2:
        return f">{100 - step:.{decimals}f}%"
    return f"{share:.{decimals}%}"


def signed(value: float) -> str:
    return f"{value:z.2f}".replace("-", "\N{MINUS SIGN}")


def p_value(p: float) -> str:
    """In APA style, with its relation: "< .001" or "= .042"."""
    if p < 0.001:
        return "< .001"
    return "> .999" if p > 0.999 else f"= {p:.3f}".replace("0.", ".")
