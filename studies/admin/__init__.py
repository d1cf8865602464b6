"""What all admin pages share. Importing these registers each subject's own."""

import studies.copying.admin
import studies.design.admin.blocks
import studies.design.admin.examples
import studies.design.admin.planner
import studies.design.admin.studies
import studies.exports.admin
import studies.participation.admin.participants
import studies.participation.admin.payments
import studies.projects.admin.attributes
import studies.projects.admin.projects
import studies.projects.admin.team
import studies.quality.admin
import studies.recruitment.admin
import studies.stimuli.admin.collections
