"""Tools for chat assistants, served over the Model Context Protocol."""
