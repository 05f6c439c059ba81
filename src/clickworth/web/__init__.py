"""The web page for marketers: its forms, jobs, templates and scripts. `server.web` serves it."""
