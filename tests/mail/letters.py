"""Made-up mail, in the forms in which programs keep it."""

import mailbox
from email.message import EmailMessage
from pathlib import Path

import numpy as np

WORDS = {"ham": "lunch meeting tomorrow notes see you", "spam": "win free prize cash call now"}


def letter(body="Hello there", subject="Hello", sender="Ann <ann@example.org>", **headers):
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = sender, "bob@example.com", subject
    for name, value in headers.items():
        message[name.replace("_", "-")] = value
    message.set_content(body)
    return message


def letters(label, count, seed=0):
    """Return messages whose words mostly belong to the class."""
    random, own = np.random.default_rng(seed), WORDS[label].split()
    words = [*own, *own, *" ".join(WORDS.values()).split(), *(f"w{n}" for n in range(20))]
    return [
        letter(
            " ".join(random.choice(words, 40)),
            " ".join(random.choice(words, 3)),
            f"user{random.integers(30)}@example.org",
        )
        for _ in range(count)
    ]


def write_files(folder, messages, ending=".eml"):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for number, message in enumerate(messages):
        Path(folder, f"{number:03}{ending}").write_bytes(bytes(message))


def write_box(kind, path, messages):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    box = {"mbox": mailbox.mbox, "maildir": mailbox.Maildir}[kind](path)
    for message in messages:
        box.add(message)
    box.close()
