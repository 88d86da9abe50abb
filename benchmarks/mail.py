"""Mail beside bogofilter: 1 - AUC on later mail, and whole commands on copies of the corpus.

    python benchmarks/mail.py [ARCHIVE]

The archive has the folders train/ and later/, each with ham/ and spam/. It needs `bogofilter`.
"""

import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
from accuracy import SHARED
from sklearn.metrics import roc_auc_score
from timing import duration, header, ratio, row, seconds

ARCHIVE = SHARED / "data/mail/spamassassin.tar.xz"
COPIES = 10
CLASSES = {"ham": "-n", "spam": "-s"}


def write_mboxes(work, copies):
    for part in ("train", "later"):
        (work / f"{part}{copies}").mkdir()
        for label in CLASSES:
            messages = []
            for file in sorted((work / part / label).iterdir()):
                data = re.sub(rb"\AFrom .*\n", b"", file.read_bytes())
                escaped = re.sub(rb"(?m)^(>*From )", rb">\1", data)
                messages.append(b"From - Mon Jan  1 00:00:00 2001\n" + escaped + b"\n")
            (work / f"{part}{copies}/{label}.mbox").write_bytes(b"".join(messages) * copies)


def commands(work, copies):
    """Return each program's calls to train, and to give a score to each later message."""

    def run(*words, stdin="/dev/null"):
        with (work / stdin).open("rb") as source:
            done = subprocess.run(words, cwd=work, stdin=source, capture_output=True, text=True)
        # bogofilter's status is its last verdict.
        if done.returncode > (2 if words[0] == "bogofilter" else 0):
            sys.exit(done.stderr)
        return done.stdout

    def train_bogofilter():
        shutil.rmtree(work / "words", ignore_errors=True)
        for label, flag in CLASSES.items():
            run("bogofilter", "-C", "-d", "words", "-M", flag, stdin=f"train{copies}/{label}.mbox")

    def score_bogofilter():
        boxes = [f"later{copies}/{label}.mbox" for label in CLASSES]
        lines = "".join(run("bogofilter", "-C", "-d", "words", "-MTT", stdin=box) for box in boxes)
        return np.array(lines.split(), float)

    def naivete():
        # Accuracy is measured on the folders as they came.
        program, ending = (sys.executable, "-m", "naivete"), copies if copies > 1 else ""

        def score():
            lines = run(*program, "predict", "m.nb", f"later{ending}", "--log-odds")
            return pd.read_csv(StringIO(lines)).log_odds_spam

        return lambda: run(*program, "train", f"train{ending}", "-o", "m.nb"), score

    return {
        "bogofilter": (train_bogofilter, score_bogofilter),
        "naivete": naivete(),
    }


def main(archive, work):
    with tarfile.open(archive) as packed:
        packed.extractall(work, filter="data")
    sizes = [len(list((work / "later" / label).iterdir())) for label in CLASSES]
    for copies in (1, COPIES):
        write_mboxes(work, copies)
    header("filter", "1 - AUC", "train", "classify")
    theirs = None
    for name, (train, score) in commands(work, 1).items():
        train()
        error = 1 - roc_auc_score(np.repeat([0, 1], sizes), score())
        times = [seconds(call, fewest=3) for call in commands(work, COPIES)[name]]
        leads = (
            [f" ({ratio(a, b)})" for a, b in zip(theirs, times, strict=True)]
            if theirs
            else ["", ""]
        )
        row(
            name,
            f"{error:.3%}",
            *(duration(t) + lead for t, lead in zip(times, leads, strict=True)),
        )
        theirs = theirs or times


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1] if sys.argv[1:] else ARCHIVE, Path(folder))
