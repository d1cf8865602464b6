from studies.blocks.ranking.kind import Ranking

RANKING = Ranking()
