"""Result tables as files, and back."""

from basket.exports.files import check_destination, read_table, write_table
from basket.exports.json_text import write_json

__all__ = ["check_destination", "read_table", "write_json", "write_table"]
