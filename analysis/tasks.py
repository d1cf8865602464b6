"""Importing these registers the kinds of analysis."""

import analysis.concepts.jobs
import analysis.fusion.jobs
import analysis.prediction.jobs
import analysis.results.study_reports
import analysis.scoring.jobs
