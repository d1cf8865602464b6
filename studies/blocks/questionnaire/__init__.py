from studies.blocks.questionnaire.kind import Questionnaire

QUESTIONNAIRE = Questionnaire()
