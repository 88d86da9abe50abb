"""Each command and its costlier options on some rows, and on ten times as many.

    python benchmarks/command_scaling.py [ROWS [WORD]]

WORD picks the commands that hold it. The figures are CPU times without the program's start, which
would hide the growth. The exit status is 1 if ten times the rows cost over twelve times the time.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from click.testing import CliRunner
from timing import duration, header, row

from naivete.cli import cli

ROWS, MAX_GROWTH = 20_000, 12
# A message is as much work as this many rows.
ROWS_A_MESSAGE = 20
TABLE = "loans.csv -t bad --ignore id,customer"
MODELS = {
    "default.nb": TABLE,
    "singles.nb": f"{TABLE} --max-order 1",
    "plain.nb": f"{TABLE} --plain",
    "text.nb": "notes.csv -t bad",
    "mail.nb": "mail",
}
COMMANDS = [
    *(f"train {data} -o {name}" for name, data in MODELS.items()),
    "train loans.csv -t bad --ignore id --group customer -o m.nb",
    f"train {TABLE} --monotonic income=-1 -o m.nb",
    f"train {TABLE} --unlabeled loans.csv -o m.nb",
    "train notes.csv -t bad --unlabeled notes.csv -o m.nb",
    "predict default.nb loans.csv -o out.csv",
    "predict default.nb loans.csv --unknown income -o out.csv",
    "predict default.nb loans.csv --coverage 0.9 --min-confidence 0.8 -o out.csv",
    "predict plain.nb loans.csv --coverage 0.9 --held-out loans.csv -o out.csv",
    "predict default.nb loans.csv --explain 3 -o out.csv",
    "predict text.nb notes.csv --explain 3 -o out.csv",
    "predict mail.nb mail -o out.csv",
    f"evaluate {TABLE} --plain --by branch --per-feature",
    f"evaluate {TABLE} --plain --time issued",
    "evaluate loans.csv -t bad --ignore id --plain --group customer --time issued",
    "evaluate loans.csv --model default.nb --by branch -o out.csv",
    "evaluate loans.csv --model default.nb --report out.html",
    "update default.nb loans.csv -o m.nb",
    "update plain.nb loans.csv -o m.nb",
    "update text.nb notes.csv -o m.nb",
    "update mail.nb mail -o m.nb",
    "drift default.nb loans.csv",
    "drift text.nb notes.csv",
    "export default.nb --explain 3 -o out.sql",
    "export default.nb -o out.onnx",
    "export singles.nb --to scorecard --test loans.csv -o out.csv",
    "show default.nb",
]


def write_inputs(n_rows):
    random = np.random.default_rng(n_rows)
    loans = pd.DataFrame(random.normal(size=(n_rows, 6)).round(3)).add_prefix("x")
    loans = loans.assign(
        id=np.arange(n_rows),
        customer=[f"c{number}" for number in random.integers(0, n_rows // 2, n_rows)],
        issued=np.datetime64("2020-01-01") + random.integers(0, 1500, n_rows),
        income=random.lognormal(10, 0.5, n_rows).round(),
        branch=[f"b{number}" for number in random.integers(0, 200, n_rows)],
    )
    risk = loans.x0 + loans.x1 * loans.x2 - np.log(loans.income) + 9 + random.logistic(size=n_rows)
    loans["bad"] = np.where(risk > 0, "yes", "no")
    loans.to_csv("loans.csv", index=False)
    words = random.zipf(1.3, (n_rows, 20)) % 100_000
    words[risk > 0, :3] += 7
    notes = pd.DataFrame({"note": [" ".join(f"w{w}x" for w in own) for own in words.tolist()]})
    notes.assign(bad=loans.bad).to_csv("notes.csv", index=False)
    Path("mail").mkdir()
    for label, texts in notes.note.groupby(loans.bad):
        with Path("mail", f"{label}.mbox").open("w") as box:
            for start in range(0, len(texts), ROWS_A_MESSAGE):
                subject, *lines = texts.iloc[start : start + ROWS_A_MESSAGE]
                box.write(f"From -\nFrom: u{start}@example.org\nSubject: {subject}\n\n")
                box.write("\n".join(lines) + "\n\n")


def cpu_seconds(command):
    start = time.process_time()
    result = CliRunner().invoke(cli, command.split(), catch_exceptions=False)
    if result.exit_code not in (0, 3):  # 3 is drift.
        sys.exit(f"{command}: {result.stderr}")
    return time.process_time() - start


def prepare(folder, n_rows, commands):
    folder.mkdir()
    os.chdir(folder)
    write_inputs(n_rows)
    for name, data in MODELS.items():
        if any(command.split()[1] == name for command in commands):
            cpu_seconds(f"train {data} -o {name}")


def main(scratch, n_rows, commands):
    os.environ["NAIVETE_COMPILE"] = "always"
    small, large = scratch / "small", scratch / "large"
    prepare(small, n_rows, commands)
    prepare(large, 10 * n_rows, commands)
    header("command", f"{n_rows:,} rows", f"{10 * n_rows:,} rows", "growth")
    worst = 0
    for command in commands:
        os.chdir(small)
        few = min(cpu_seconds(command) for _ in range(2))  # The first run loads the kernels.
        os.chdir(large)
        many = cpu_seconds(command)
        if many > MAX_GROWTH * few:  # More rows may have reached another kernel.
            many = min(many, cpu_seconds(command))
        row(f"`{command}`", duration(few), duration(many), f"{many / few:.1f}x")
        worst = max(worst, many / few)
    os.chdir(scratch.parent)
    return worst <= MAX_GROWTH


if __name__ == "__main__":
    n_rows = int(sys.argv[1]) if sys.argv[1:] else ROWS
    chosen = [command for command in COMMANDS if all(word in command for word in sys.argv[2:])]
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not main(Path(scratch), n_rows, chosen))
