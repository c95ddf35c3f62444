from pathlib import Path

from tests.reference import pages

for path, text in pages().items():
    (Path(__file__).parents[2] / path).write_text(text, "utf-8")
