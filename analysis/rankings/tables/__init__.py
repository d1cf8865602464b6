"""Tables of rankings in any layout. `reading.read_rankings` is the way in."""
