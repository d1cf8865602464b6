"""Importing these registers their pages."""

import analysis.concepts.admin
import analysis.datasets.admin
import analysis.fusion.admin.follow_ups
import analysis.fusion.admin.models
import analysis.fusion.admin.study_results
import analysis.prediction.admin
import analysis.results.admin.reports
import analysis.scoring.admin
