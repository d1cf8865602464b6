"""The forms in which cells and headers are compared."""

import re
import unicodedata

from cogsite.common.formula_escaping import unguard_cell

_INVISIBLE = "\ufeff\u200b"
_MISSING = {"", "na", "n/a", "n.a.", "n.a", "#n/a", "<na>", "nan", "null", "#null!", "none", "nil", "missing"}
_MISSING |= {"\\n", "?", ".", "-", "--", "\N{EN DASH}", "\N{EM DASH}"}
IMAGE_FILE = re.compile(r"\.(?:jpe?g|png|gif|bmp|tiff?|webp|avif|hei[cf]|svg)$", re.IGNORECASE)


def clean_cell(text: str) -> str:
    """The form in which a table holds a cell: stripped, unguarded, plain spaces, NFC accents."""
    if text.isascii() and "'" not in text:
        return text.strip()
    text = unguard_cell(text.strip().strip(_INVISIBLE)).strip()
    return unicodedata.normalize("NFC", text.replace("\N{NO-BREAK SPACE}", " "))


def clean_header(text: str) -> str:
    """Lower case with underscores."""
    return "_".join(clean_cell(text).lower().split())


def header_key(text: str) -> str:
    """Spellings such as "Trial-kind", "TrialKind" and "trial_kind" have one key."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", text).casefold())


def header_words(text: str) -> list[str]:
    """The words of "AssignmentStatus" or "trial_no", in lower case."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).casefold())


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING
