"""The report on a study's ranking block."""

from collections import defaultdict

from analysis.rankings.analyse import analyse_rankings
from analysis.results.jobs import Files
from analysis.results.study_reports import BlockData
from studies.blocks.ranking import RANKING
from studies.storage import files


def report(data: BlockData) -> Files:
    thumbnails: dict[str, dict[str, bytes]] = defaultdict(dict)
    for stimulus in data.most_shown().select_related("set"):
        thumbnails[str(stimulus.set)][stimulus.condition] = files.read(stimulus.thumbnail.name)
    settings = RANKING.settings(data.block)
    labels = (settings["first_label"], settings["last_label"])
    return analyse_rankings(
        data.table, name=data.name, title=data.title, rank_labels=labels, thumbnails=thumbnails
    )
