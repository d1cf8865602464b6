from studies.blocks.screening.kind import Screening

SCREENING = Screening()
