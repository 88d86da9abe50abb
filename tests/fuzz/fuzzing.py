"""Seeded and quick. For a long run: FUZZ_EXAMPLES=5000 pytest tests/fuzz tests/modelfile"""

import os

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st


def fuzzed(examples):
    return settings(
        max_examples=int(os.environ.get("FUZZ_EXAMPLES", examples)),
        deadline=None,
        derandomize=True,
        # Each example writes the same files anew.
        suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
    )


TOKENS = [
    *(b"", b"\n", b"\r", b"\0", b" ", b"\t", b",", b";", b":", b"=", b"\\", b'"', b"'", b"?", b"#"),
    *(b"{", b"}", b"[", b"]", b"%", b"@", b"-", b"0", b"-1", b"1e999", b"nan", b"9" * 25, b"null"),
    *(b"\xff", b"\xff\xff\xff\xff", b"\xef\xbb\xbf", "é²٣".encode(), b"\\ud800", b"__label__"),
]


@st.composite
def damaged(draw, content):
    """Replace a few stretches by a token, by random bytes or by another stretch, or cut it."""
    for _ in range(draw(st.integers(1, 4))):
        places = st.integers(0, len(content))
        start, source = draw(places), draw(places)
        others = st.binary(max_size=3) | st.just(content[source : source + 30])
        new = draw(st.sampled_from(TOKENS) | others)
        content = content[:start] + new + content[start + draw(st.sampled_from([0, 1, 2, 9])) :]
    is_cut = draw(st.integers(0, 5)) == 5
    return content[: draw(st.integers(0, len(content)))] if is_cut else content
