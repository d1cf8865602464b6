"""Importing these registers their pages."""

import cogsite.accounts.admin
import cogsite.site.guide
