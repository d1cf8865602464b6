from studies.blocks.rating.kind import Rating

RATING = Rating()
