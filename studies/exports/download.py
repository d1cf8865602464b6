from django.http import Http404, HttpResponseBase

from studies.exports import bundle
from studies.exports.answers import Selection
from studies.exports.workbook import ALL_SHEETS, workbook_download, workbook_name
from studies.storage.downloads import read_ahead, streamed_download, zip_download


def download(selection: Selection, name: str, *, excel: bool) -> HttpResponseBase:
    """One table by its file name, as CSV or xlsx, or `all.zip` or `all.xlsx`."""
    prefix = selection.study.slug + ("-simulated" if selection.simulated else "")
    if name.endswith(".xlsx"):
        sheets = {
            table.name: table.cells()
            for table in bundle.tables(selection)
            if name in (ALL_SHEETS, workbook_name(table.name))
        }
        if not sheets:
            raise Http404
        return workbook_download(f"{prefix}-{name}", sheets)
    tables = {table.name: read_ahead(table.csv(excel=excel)) for table in bundle.tables(selection)}
    if name == "all.zip":
        return zip_download(f"{prefix}.zip", tables.items())
    if name not in tables:
        raise Http404
    return streamed_download(f"{prefix}-{name}", tables[name], "text/csv; charset=utf-8")
