"""A report's files as a reader gets them. What has happened since it was made is added on the way out."""

import io
import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from django.core.files.storage import default_storage
from django.http import FileResponse, HttpResponseBase
from django.template.loader import render_to_string

from analysis.models import Analysis
from analysis.results import marked_visits
from analysis.results.sources import Standing, standing_of
from studies.exports.workbook import ALL_SHEETS, Rows, csv_rows, workbook_download, workbook_name
from studies.storage import files
from studies.storage.downloads import Member, file_download

PAGE, SUMMARY, NOTICE = "report.html", "summary.json", "NOTICE.txt"


class Handout:
    def __init__(self, analysis: Analysis, standing: Standing | None = None) -> None:
        self.analysis, self.standing = analysis, standing or standing_of(analysis)

    @property
    def names(self) -> list[str]:
        added = {marked_visits.FILE: self.standing.tests, NOTICE: self.standing.notices}
        return [
            *self.analysis.files,
            *(name for name, content in added.items() if content and self.analysis.results),
        ]

    @property
    def workbooks(self) -> dict[str, str]:
        """From a workbook's name to that of the table that it is made of."""
        return {workbook_name(name): name for name in self.names if name.endswith(".csv")}

    def has(self, name: str) -> bool:
        return name in self.names or name in self.workbooks or (name == ALL_SHEETS and bool(self.workbooks))

    def amended(self, name: str) -> bytes | None:
        """None for a file that goes out as it is stored."""
        standing = self.standing
        if name == NOTICE:
            return "\n\n".join([self.analysis.title, standing.dated, *standing.notices]).encode() + b"\n"
        if name == marked_visits.FILE:
            return marked_visits.as_csv(standing.tests)
        if name == PAGE:
            return self.page(notices=standing.notices)
        if name == SUMMARY and standing.data_as_of:
            added = {"data_as_of": standing.data_as_of.isoformat(), "notices": standing.notices}
            summary = json.loads(files.read(self.analysis.files[name])) | added
            return json.dumps(summary, indent=2, ensure_ascii=False).encode() + b"\n"
        return None

    def page(self, *, notices: list[str]) -> bytes:
        page = files.read(self.analysis.files[PAGE])
        if not self.standing.dated:
            return page
        top = render_to_string("reports/standing.html", {"dated": self.standing.dated, "notices": notices})
        if visits := self.standing.tests:
            listing = render_to_string("reports/test_visits.html", {"visits": visits})
            page = page.replace(b"<!-- tests -->", listing.encode(), 1)
        return page.replace(b"<main>", b"<main>" + top.encode(), 1)

    def download(self, name: str, *, saved_as: str) -> HttpResponseBase:
        if name not in self.names:
            return workbook_download(saved_as, self._sheets(name))
        if (content := self.amended(name)) is None:
            return file_download(saved_as, self.analysis.files[name])
        return FileResponse(io.BytesIO(content), as_attachment=True, filename=saved_as)

    def _sheets(self, workbook: str) -> dict[str, Rows]:
        if workbook != ALL_SHEETS:
            return {self.workbooks[workbook]: self._rows(self.workbooks[workbook])}
        notice = (
            {NOTICE: [[self.standing.dated], *zip(self.standing.notices)]} if NOTICE in self.names else {}
        )
        results = [name for name in self.workbooks.values() if name not in self.analysis.inputs]
        return {**notice, **{name: self._rows(name) for name in results}}

    def _rows(self, name: str) -> Rows:
        content = self.amended(name)
        yield from csv_rows(
            io.BytesIO(content) if content else default_storage.open(self.analysis.files[name])
        )

    def members(self, names: Iterable[str]) -> Iterator[Member]:
        for name in names:
            content = self.amended(name)
            yield name, files.read_in_chunks(self.analysis.files[name]) if content is None else [content]

    def write_results(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name, chunks in self.members(name for name in self.names if name not in self.analysis.inputs):
            (folder / name).write_bytes(b"".join(chunks))
