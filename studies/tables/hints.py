"""What a header says of its column, where the cells alone cannot tell."""

import re

from studies.tables.text import header_words

_COUNTED = "raters|ratings|participants|subjects|people|persons|respondents|responses|observers|judges|trials"
_COUNTS = re.compile(
    rf"n|(\w+ )*(counts?|freq|frequency|times|votes|voters)|(n|no|num|number|total)( of)? ?({_COUNTED}|obs)"
    r"|(anzahl|aantal|häufigkeit|effectif|frecuencia)( \w+)*"
)
_TRIAL_NUMBERS = r"trial( \w+)?|block( \w+)?|repetition|session|order"
_RESPONSE_TIMES = r"(\w+ )*(rt|ms|timestamp|latency|elapsed)|(response|reaction) time"
_TRIAL_RECORD = re.compile(f"{_TRIAL_NUMBERS}|{_RESPONSE_TIMES}")
_TIMES = re.compile(
    rf"{_RESPONSE_TIMES}|(\w+ )*(time|duration|seconds|secs?|minutes|date|\w*dauer|\w*zeit|durée)( \w+)*"
)
_DESIGN_OR_PERSON = {"condition", "group", "version", "list", "age", "sex", "gender", "female", "male"}


def names_counts(header: str) -> bool:
    return _matches(_COUNTS, header)


def names_trial_record(header: str) -> bool:
    return _matches(_TRIAL_RECORD, header)


def names_times(header: str) -> bool:
    return _matches(_TIMES, header)


def names_background(header: str) -> bool:
    """Whether it tells of the design, the person or the time, and so holds no answers, counts or ids."""
    words = header_words(header)
    return names_trial_record(header) or names_times(header) or bool(_DESIGN_OR_PERSON & {*words[-1:]})


def _matches(pattern: re.Pattern[str], header: str) -> bool:
    return bool(pattern.fullmatch(" ".join(header_words(header)[:8])))
