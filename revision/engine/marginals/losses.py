"""The method's losses over marginals (equations 5 and 6)."""

import torch
from torch import Tensor

from revision.engine.recipe import Recipe


def losses(marginals: Tensor, recipe: Recipe) -> Tensor:
    """(P, 2): Loss1 and Loss2 of each photograph, from its (P, contexts, M) marginals."""
    ranked = _rankings(marginals, recipe)
    few, many = _counts(ranked.shape[2], recipe)
    smallest, largest = ranked.topk(few, largest=False).values, ranked.topk(many).values
    return torch.stack([smallest.mean((1, 2)), -largest.mean((1, 2))], 1)


def count_used(patches: Tensor, weights: tuple[int, int], recipe: Recipe) -> int:
    """At most how many marginals of (P, contexts, M) patches a weighted sum of the losses depends on."""
    photographs, rankings, each = _rankings(patches, recipe).shape
    counts = zip(_counts(each, recipe), weights, strict=True)
    return photographs * rankings * sum(count for count, weight in counts if weight)


def _rankings(values: Tensor, recipe: Recipe) -> Tensor:
    return values.flatten(1)[:, None] if recipe.ranking == "over_all_pairs" else values


def _counts(total: int, recipe: Recipe) -> tuple[int, int]:
    return max(1, round(recipe.smallest_share * total)), max(1, round(recipe.largest_share * total))
