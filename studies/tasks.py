"""Importing these registers their jobs and chores."""

from studies.copying import imports
from studies.participation import places, rehearsal
from studies.quality import review
from studies.recruitment import sona
from studies.stimuli.uploads import importing
from studies.storage import deletion, held_tables, write_ahead_log
