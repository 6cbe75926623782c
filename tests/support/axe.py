"""The accessibility checker axe-core, which `ops/test` installs into the virtual environment."""

import os
import sys
from pathlib import Path

import pytest

_SCRIPT = Path(sys.prefix) / "node_modules/axe-core/axe.min.js"
_RUN = """async () => (await axe.run({resultTypes: ["violations"], preload: false})).violations
  .filter(({impact}) => ["serious", "critical"].includes(impact))
  .flatMap(({id, nodes}) => nodes.map(({target, failureSummary}) => `${id} at ${target}: ${failureSummary}`))"""


def serious_faults(page):
    """What axe rates serious or critical in the page as it stands."""
    if not _SCRIPT.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "axe-core is not installed; ops/test installs it"
        )
    # The page's policy refuses a script tag, but does not apply to the driver.
    if not page.evaluate("'axe' in window"):
        page.evaluate(_SCRIPT.read_text())
    return page.evaluate(_RUN)
