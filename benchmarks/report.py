"""How long the report takes to write and to open, and what it weighs.

    python -m benchmarks.report MODEL_FOLDER...

Writing is the whole command, from a stored model. Opening is in headless Chromium: until the findings are
painted, until the tables answer, and until the last figure is drawn. Each time is the best of two.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

_QUIET = ["--disable-gpu", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
_MOMENTS = """() => [
    performance.getEntriesByName("first-contentful-paint")[0].startTime,
    ...performance.getEntriesByType("mark").map((mark) => mark.startTime),
]"""


def write(model: str, file: Path) -> float:
    started = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "basket", "report", model, "-o", file], check=True, capture_output=True
    )
    return time.perf_counter() - started


def open_page(browser: Browser, file: Path) -> list[float]:
    with browser.new_page() as page:
        page.goto(file.as_uri())
        page.wait_for_selector("body.ready")
        return [moment / 1000 for moment in page.evaluate(_MOMENTS)]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_QUIET)
        for model in sys.argv[1:]:
            page, workbook = Path(folder, "report.html"), Path(folder, "report.xlsx")
            for file in (page, workbook):
                seconds = min(write(model, file) for _ in range(2))
                print(
                    f"{Path(model).name}: {file.name} in {seconds:.1f} s, {file.stat().st_size / 1e6:.1f} MB"
                )
            painted, tables, drawn = map(min, zip(*(open_page(browser, page) for _ in range(2)), strict=True))
            print(f"  findings at {painted:.1f} s, tables at {tables:.1f} s, all figures at {drawn:.1f} s")


if __name__ == "__main__":
    main()
