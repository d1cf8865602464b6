"""A form's field for a table: it shows how the file was read, and lets the researcher say otherwise."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import msgspec
from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from cogsite.errors import InputError
from studies.admin.base import ShowFormAgain
from studies.models import HeldTable, Project
from studies.storage import files, held_tables
from studies.tables import IGNORE, Account, Declarations, Refusal, check_table_size
from studies.tables.account import Row
from studies.tables.declarations import OPTIONS

# Django takes a thousand fields from a form. The others' roles can be written as patterns.
MAX_COLUMNS_SHOWN = 200
MAX_CELL_LENGTH = 200

_CHOSEN_ROLES = "role"
_LISTS = ("scale", "no_answer", "answer", "keep_rows", "drop_rows", "drop_lines", "keep_lines", "column")
_PLACE = ("sheet", "header_line")


@dataclass
class PostedTable:
    """The value of a TableField."""

    upload: "UploadedFile[bytes] | None" = None
    held: HeldTable | None = None
    entries: dict[str, list[str]] = field(default_factory=dict)
    """What was entered to declare how it is read."""
    key: str | None = None
    """Under which the form expects the file to be held."""
    wants_preview: bool = False
    refused: bool = False

    @property
    def name(self) -> str:
        return str(self.upload.name) if self.upload else str(self.held)

    @cached_property
    def data(self) -> bytes:
        if self.upload:
            check_table_size(self.upload.size or 0, self.name)
            return self.upload.read()
        if not (self.held or self.key):
            raise InputError("Choose a file first, to see how it is read.")
        if not self.held:
            raise InputError("The file is no longer here, as it is kept for an hour only. Choose it again.")
        return files.read(self.held.file)

    @cached_property
    def declared(self) -> Declarations:
        roles = [*self.entries.get("column", ()), *self.entries.get(_CHOSEN_ROLES, ())]
        return Declarations.parse({**self.entries, "column": roles})

    @contextmanager
    def reading(self, project: Project) -> Iterator[None]:
        """If the table is refused inside, the form comes back with its rows and the way to declare."""
        try:
            yield
        except InputError as error:
            self.refused = True
            if (
                isinstance(error, Refusal)
                and (account := error.account)
                and (account.columns or account.sheets)
            ):
                self.hold(project, account)
            raise

    def hold(self, project: Project, account: Account) -> str:
        """Keep the file for another reading, and return the key to `held_tables.find` and `release` it by."""
        account = _shortened(account)
        if self.held and not self.upload:
            held_tables.hold_longer(self.held, entries=self.entries, account=account)
            return self.held.key
        data = self.data
        self.release()
        self.held = held_tables.hold(
            project, name=self.name, data=data, entries=self.entries, account=account
        )
        self.upload = None
        return self.held.key

    def preview(self, project: Project, account: Account) -> None:
        """For a form that acts at once: it comes back first if the researcher asked to see the table."""
        if self.wants_preview:
            self.hold(project, account)
            raise ShowFormAgain

    def release(self) -> None:
        """Call this once the table has been used."""
        if self.held:
            held_tables.release(self.held.key)


def _shortened(account: Account) -> Account:
    def short(rows: list[Row]) -> list[Row]:
        return [
            row._replace(cells=[c[:MAX_CELL_LENGTH] for c in row.cells[:MAX_COLUMNS_SHOWN]]) for row in rows
        ]

    return replace(account, first_rows=short(account.first_rows), last_rows=short(account.last_rows))


class TableWidget(forms.FileInput):
    def __init__(self, *, without: tuple[str, ...], preview_button: bool) -> None:
        super().__init__({"accept": ".csv,.tsv,.txt,.xlsx"})
        self.without, self.preview_button = without, preview_button
        self._posted: PostedTable | None = None

    def use_required_attribute(self, initial: Any) -> bool:
        return False

    def value_from_datadict(self, data: Any, files: Any, name: str) -> PostedTable | None:
        # The page is drawn from the value that the view has read, and perhaps held.
        self._posted = self._posted or self._value(data, files.get(name), name)
        return self._posted

    def _value(self, data: Any, upload: "UploadedFile[bytes] | None", name: str) -> PostedTable | None:
        key = data.get(f"{name}-held")
        if not (upload or key or f"{name}-preview" in data):
            return None
        held, entries = held_tables.find(key), {}
        # What was said of one file must not be applied to another.
        for option in () if upload and key else (*OPTIONS, _CHOSEN_ROLES):
            texts = [text.replace("\0", "") for text in data.getlist(f"{name}-{option}")]
            lines = (
                texts if option == _CHOSEN_ROLES else [line for text in texts for line in text.splitlines()]
            )
            if filled := [line.replace("\r\n", "\n").strip() for line in lines if line.strip()]:
                entries[option] = filled
        if held and any(entries.get(option) != held.entries.get(option) for option in _PLACE):
            entries.pop(_CHOSEN_ROLES, None)
        return PostedTable(upload, held, entries, key, wants_preview=f"{name}-preview" in data)

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        context = {"name": name, "chooser": super().render(name, None, attrs, renderer)}
        shown = (
            _shown(value, value.held, self.without) if isinstance(value, PostedTable) and value.held else {}
        )
        return render_to_string(
            "admin/table_field.html", {**context, **shown, "preview_button": self.preview_button}
        )


def _shown(posted: PostedTable, held: HeldTable, without: tuple[str, ...]) -> dict[str, Any]:
    account, entries = msgspec.convert(held.account, Account), posted.entries
    choices: Mapping[str, Mapping[str, str]] = {
        "sheet": {sheet: sheet for sheet in account.sheets if len(account.sheets) > 1},
        "layout": {layout: words.capitalize() for layout, words in account.layouts.items()},
        "decimal": {"point": "Point, as in 4.25", "comma": "Comma, as in 4,25"},
    }
    fields = [
        {
            "option": option,
            "label": "Roles by pattern" if option == "column" else OPTIONS[option].label,
            "about": OPTIONS[option].about,
            "value": "\n".join(entries.get(option, ())),
            "choices": choices.get(option),
            "is_list": option in _LISTS,
        }
        for option in ("sheet", "header_line", "layout", "decimal", *_LISTS)
        if option not in without and choices.get(option, True)
    ]
    chosen = entries.get(_CHOSEN_ROLES, [])
    columns = [
        {
            "column": column,
            "choices": [
                (
                    f"{column.header}={role}",
                    "one of several ratings" if role == "ratings" else role,
                    f"{column.header}={role}" in chosen,
                )
                for role in (*account.roles, IGNORE)
            ],
        }
        for column in account.columns[:MAX_COLUMNS_SHOWN]
    ]
    return {
        "held": held,
        "refused": posted.refused,
        "account": account.described() if account.rows and not posted.refused else None,
        "fields": fields,
        "columns": columns,
        "more_columns": len(account.columns) - len(columns),
        "ends": [rows for rows in (account.first_rows, account.last_rows) if rows],
    }


class TableField(forms.Field):
    """`without` names those of OPTIONS that mean nothing here."""

    def __init__(self, *, without: tuple[str, ...] = (), preview_button: bool = True, **options: Any) -> None:
        super().__init__(widget=TableWidget(without=without, preview_button=preview_button), **options)
