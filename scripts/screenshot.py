"""Take the manual's picture of the review page, from the example store.

    python -m scripts.screenshot [FILE]

It needs Playwright, and Chromium on PATH.
"""

import argparse
import shutil
import tempfile
import threading
from pathlib import Path

from playwright.sync_api import sync_playwright

from memkit import Store
from memkit.web.server import ReviewServer
from scripts.example_store import PERSON, build

PICTURE = Path(__file__).resolve().parents[1] / "docs" / "review-page.png"
BROWSERS = ("chromium", "chromium-browser", "chromium-headless-shell")
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
OFFLINE += ["--disable-gpu", "--disable-sync", "--no-first-run"]


def photograph(address: str, chromium: str, file: Path) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        page = browser.new_page(viewport={"width": 1160, "height": 780})
        page.goto(address)
        with page.expect_navigation():
            page.keyboard.press("j")
        page.screenshot(path=file)
        browser.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("file", type=Path, nargs="?", default=PICTURE)
    file = parser.parse_args().file
    if not (chromium := next(filter(None, map(shutil.which, BROWSERS)), None)):
        parser.error("chromium is not on PATH")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        store = build(Path(folder))
        server = ReviewServer(lambda: Store.open(store, actor=PERSON, folder=folder))
        threading.Thread(target=server.run, daemon=True).start()
        photograph(server.address, chromium, file)
        server.stop()
    print(file)


if __name__ == "__main__":
    main()
