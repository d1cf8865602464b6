"""The report on a study's rating block."""

from analysis.ratings.analyse import analyse_ratings
from analysis.results.jobs import Files
from analysis.results.study_reports import BlockData
from studies.storage import files


def report(data: BlockData) -> Files:
    thumbnails = {each.name: files.read(each.thumbnail.name) for each in data.most_shown()}
    return analyse_ratings(data.table, name=data.name, title=data.title, thumbnails=thumbnails)
