"""An installation's data folder, services and log, as the settings need them."""
