"""Has LibreOffice open a report's workbook and save it again, and holds the result to sums made from the events.

Give a folder to keep the workbook, its PDF and the report's page, and look at them.
"""

import shutil
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import openpyxl

from sabot.app.recovery.deployment import initialise
from sabot.app.service import Service
from sabot.app.settings import Settings
from tests.support.desk import Desk
from tests.support.processes import BIN, RedisServer
from tests.support.spring import AFTER, FIRST, MARKUP, VOID_REASON, check_workbook, play_spring


def convert(path, form, folder, scratch):
    profile = f"-env:UserInstallation={(scratch / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", form, "--outdir", folder, path]
    subprocess.run(command, check=True, capture_output=True, timeout=300)
    return folder / f"{path.stem}.{form}"


def main(scratch, kept):
    with closing(RedisServer()) as redis:
        initialise(settings := Settings(redis.url, redis.url, scratch / "secrets.json"))
        api = play_spring(Desk(Service(settings), "casino"))
        (kept / "log.zip").write_bytes(api.get("/export").content)
        (kept / "verifier.pub").write_text(api.verifier_key)
        exports = api.desk.exports()
    for name in ("report.html", "report.xlsx"):
        options = ["--key", api.verifier_key, "--from", str(FIRST), "--to", str(AFTER), "--out", kept / name]
        done = subprocess.run(
            [BIN / "sabot", "report", kept / "log.zip", *options], capture_output=True, text=True
        )
        # Random cards can set off an alert.
        assert done.returncode == ("Alert" in done.stderr), done.stderr
    # By way of its own format, so that every cell is as LibreOffice understood it.
    book = openpyxl.load_workbook(
        convert(convert(kept / name, "ods", scratch, scratch), "xlsx", scratch, scratch)
    )
    check_workbook(book, exports)
    cells = [cell for sheet in book for row in sheet for cell in row if cell.value is not None]
    assert {MARKUP, VOID_REASON, "007", "Søren"} <= {cell.value for cell in cells if cell.data_type == "s"}
    convert(kept / name, "pdf", kept, scratch)
    print(
        f"LibreOffice read {len(book.sheetnames)} sheets and {len(cells)} cells, and the sums are those of the events"
    )


if __name__ == "__main__":
    if not shutil.which("soffice"):
        sys.exit("LibreOffice is not installed. As root, run: apt-get install libreoffice-calc")
    with tempfile.TemporaryDirectory(prefix="sabot-workbook-") as temporary:
        (folder := Path(sys.argv[1] if sys.argv[1:] else temporary).resolve()).mkdir(exist_ok=True)
        main(Path(temporary), folder)
