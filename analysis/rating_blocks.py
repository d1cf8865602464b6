"""The report on a study's rating block."""

from analysis.analyses import Files
from analysis.ratings import analyse_ratings
from analysis.study_reports import BlockData
from studies.storage import files


def report(data: BlockData) -> Files:
    thumbnails = {each.name: files.read(each.thumbnail.name) for each in data.most_shown()}
    return analyse_ratings(data.table, name=data.name, title=data.title, thumbnails=thumbnails)
