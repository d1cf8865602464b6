"""Log lines that say what went wrong and not to whom."""

import logging
import re

# Our own messages name no participant. These come in with other libraries' exceptions.
PRIVATE = [
    # PostgreSQL quotes the row that it refused.
    (re.compile(r"^(DETAIL|CONTEXT|LINE \d+): .*", re.MULTILINE), r"\1: [removed]"),
    # Recruitment platforms put IDs and credentials in the query.
    (re.compile(r"(/[^\s?'\"]*\?)[^\s'\"]*=[^\s'\"]*"), r"\1[removed]"),
    (re.compile(r"(://)[^\s/@]+@"), r"\1[removed]@"),
    (re.compile(r"(Bearer )[\w.~+/=-]{16,}"), r"\1[removed]"),
]


class Formatter(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s [%(process)d] %(name)s: %(message)s")

    def format(self, record: logging.LogRecord) -> str:
        if record.name.startswith("django.security"):
            # Any scanner on the internet causes these, and the message says it all.
            record.exc_info = None
        text = super().format(record)
        for pattern, replacement in PRIVATE:
            text = pattern.sub(replacement, text)
        return text
