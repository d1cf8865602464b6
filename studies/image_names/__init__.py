"""One way to tell which names mean the same image. docs/image-names.md describes it."""

from studies.image_names.commands import add_matches_option, corrections_from
from studies.image_names.corrections import Corrections
from studies.image_names.matches import MATCHES_FILE, Matches, NameMatch
from studies.image_names.matching import join_names, match_names

__all__ = [
    "MATCHES_FILE",
    "Corrections",
    "Matches",
    "NameMatch",
    "add_matches_option",
    "corrections_from",
    "join_names",
    "match_names",
]
