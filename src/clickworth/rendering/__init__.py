"""HTML pages and SVG charts, which every report shares."""
