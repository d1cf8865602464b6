"""A table's headers as a model can write them."""

import re


def attribute_name(text: str) -> str:
    name = re.sub(r"[^\w.]+", "_", text).strip("_.")
    return name if name[:1].isalpha() else f"x{name}"
