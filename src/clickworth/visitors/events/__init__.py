"""Reading a site's events from logs and exports."""
