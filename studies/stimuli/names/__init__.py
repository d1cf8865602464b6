"""One way to tell which names mean the same image. docs/image-names.md describes it."""

from studies.stimuli.names.commands import add_matches_option, corrections_from
from studies.stimuli.names.corrections import Corrections
from studies.stimuli.names.matches import MATCHES_FILE, Matches, NameMatch
from studies.stimuli.names.matching import join_names, match_names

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
