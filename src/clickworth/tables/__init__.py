"""The one reader and the one writer of tables."""

from clickworth.tables.columns import Column
from clickworth.tables.read import TableSource, is_table, read_table
from clickworth.tables.table import Table
from clickworth.tables.write import csv_bytes, render_table, write_table

__all__ = [
    "Column",
    "Table",
    "TableSource",
    "csv_bytes",
    "is_table",
    "read_table",
    "render_table",
    "write_table",
]
