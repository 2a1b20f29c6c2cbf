"""Take the picture of the page that the README shows.

python scripts/screenshot.py docs/page.png [--example 'Polish tags']
"""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("picture")
parser.add_argument("--example", default="English MWEs")
arguments = parser.parse_args()

command = [Path(sys.executable).with_name("mwe-server"), "--port=0", "--preload=", "--log-level=error"]
with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server, sync_playwright() as playwright:
    try:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1000, "height": 300})
        page.goto(next(line for line in server.stderr if line.startswith("Serving")).split()[-1])
        page.wait_for_selector("option[value=en]", state="attached")
        page.get_by_role("button", name=arguments.example).click()
        page.wait_for_selector(".sentence", timeout=120_000)
        page.screenshot(path=arguments.picture, full_page=True)
    finally:
        server.terminate()
