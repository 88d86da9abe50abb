"""Measure the tables of docs/performance.md and docs/accuracy.md again, and write them in.

python benchmarks/performance.py [SCRIPT...]

A section starts with its command, as in `<!-- text.py 100 -->`, and ends with `<!-- end -->`.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
PAGES = [HERE.parent / "docs" / name for name in ("performance.md", "accuracy.md")]
OPENING, END = r"<!-- (\w+\.py)(.*) -->", "<!-- end -->"
# These would slow BLAS for the peers, and every start of a command for both sides.
UNSET = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PYTHONDONTWRITEBYTECODE")


def measured(script, arguments):
    print(f"Running {script}{arguments}", file=sys.stderr)
    environment = {name: value for name, value in os.environ.items() if name not in UNSET}
    command = [sys.executable, HERE / script, *arguments.split()]
    return subprocess.check_output(command, env=environment, text=True).strip()


if __name__ == "__main__":
    for page in PAGES:
        for script, arguments in re.findall(OPENING, page.read_text("utf-8")):
            if script in sys.argv[1:] or not sys.argv[1:]:
                tables, opening = measured(script, arguments), f"<!-- {script}{arguments} -->\n"
                # Each is written at once, so that a later failure loses nothing.
                before, rest = page.read_text("utf-8").split(opening)
                page.write_text(f"{before}{opening}{tables}\n{rest[rest.index(END) :]}", "utf-8")
