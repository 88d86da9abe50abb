"""Measure the tables of docs/performance.md and docs/accuracy.md again, and write them in.

python benchmarks/performance.py [SCRIPT...]
"""

import os
import re
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
PAGES = [HERE.parent / "docs" / name for name in ("performance.md", "accuracy.md")]
SECTION = r"(<!-- (\w+\.py) -->\n).*?(<!-- end -->)"
# These would slow BLAS for the peers, and every start of a command for both sides.
UNSET = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PYTHONDONTWRITEBYTECODE")


def measured(section):
    opening, script, closing = section.groups()
    if sys.argv[1:] and script not in sys.argv[1:]:
        return section[0]
    print(f"Running {script}", file=sys.stderr)
    environment = {name: value for name, value in os.environ.items() if name not in UNSET}
    tables = subprocess.check_output([sys.executable, HERE / script], env=environment, text=True)
    return f"{opening}\n{tables.strip()}\n\n{closing}"


if __name__ == "__main__":
    for page in PAGES:
        text = re.sub(SECTION, measured, page.read_text("utf-8"), flags=re.DOTALL)
        page.write_text(text, "utf-8")
