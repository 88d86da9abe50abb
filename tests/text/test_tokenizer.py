import hashlib
import unicodedata

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from text.reference import SCRIPT, keyed_ngrams, ngrams, slow_ngrams

from naivete.errors import InputError
from naivete.kernels.tokens import CODE_POINTS, GAP, MAX_GROWTH, MAX_TOKENS_PER_BYTE
from naivete.terms.text import tokenizer
from naivete.terms.text.tokenizer import cut_tiles, read_ngrams

TRICKY = (
    "aZ9_ \n.'’´ßẞİıΣςﬁﷺ㌖①½é\u0301\u0323\u0345\u200d\u00ad\ufe0f\u3000ที่ำหิन्दी한국어免费カｶﾞ👍🏽🇳🇴"
)
# Other versions of Python class some of the remaining characters differently.
same_unicode = unicodedata.unidata_version == SCRIPT["UNICODE_VERSION"]
anything = st.characters(codec="utf-8") if same_unicode else st.nothing()
texts = st.text(st.sampled_from(TRICKY) | anything, max_size=14)
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=200)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Win £1000, NOW!!", "win £ 1000 , now ! !"),
        ("Straße STRASSE ΟΔΟΣ οδος", "strasse strasse οδοσ οδοσ"),
        ("cafe\u0301 CAFÉ ｆｒｅｅ 𝐅𝐫𝐞𝐞 ﬁne", "café café free free fine"),
        ("vie\u0302\u0323t VIỆT", "việt việt"),
        ("fr\u200bee mo\u00adney \ufeffnow", "free money now"),
        ("don’t", "don ' t"),
        ("हिन्दी भाषा।", "हिन्दी भाषा ।"),
        ("ที่นี่ดี", "ที่ นี่ ที่นี่ ดี นี่ดี"),
        ("免费 领取iPhone", "免 费 免费 领 取 领取 iphone"),
        ("한국", "한 국 한국"),
        ("ok👍❤️❤", "ok 👍 ❤ ❤"),
        (" \t\r\n\0", ""),
    ],
)
def test_known_tokens(text, expected):
    assert ngrams(text) == [expected.split()]


def test_rich_ngrams():
    assert ngrams("Not bad", rich=True) == [["not", "bad", "not bad"]]
    assert ngrams("很好吃", rich=True) == [["很", "好", "很好", "吃", "很好吃", "好吃"]]


@pytest.mark.parametrize(
    ("first", "second", "shared"),
    [
        ("activate", "Activation", 1),
        ("работа", "работать", 1),
        ("раб", "рабы", 0),
        ("cart", "card", 0),
        ("0800123456", "0906654321", 1),
        ("0800123456", "42", 0),
    ],
)
def test_outlines_join_related_words(first, second, shared):
    one, other = (dict(row) for row in keyed_ngrams([first, second], rich=True))
    assert len(one.keys() & other.keys()) == shared


@seeded
@given(st.lists(texts, max_size=3), st.booleans())
def test_matches_the_slow_reference(rows, rich):
    assert ngrams(rows, rich) == [slow_ngrams(row, rich) for row in rows]
    assert keyed_ngrams(rows, rich) == [keyed_ngrams(row, rich)[0] for row in rows]


@seeded
@given(texts.filter(lambda text: "\u0345" not in unicodedata.normalize("NFKD", text)))
def test_equivalent_spellings_agree(text):
    # U+0345 is left out: folding turns that mark into a letter, as in Unicode's own NFKC_Casefold.
    forms = [unicodedata.normalize(form, text) for form in ("NFC", "NFD")]
    assert keyed_ngrams(forms) == keyed_ngrams([text, text])


@pytest.mark.parametrize(("version", "digest"), [(1, "8d1637ed5548e01e"), (2, "05d4872ddf1ad9ec")])
def test_a_version_never_changes(version, digest):
    table = hashlib.sha256(tokenizer._characters().astype("<u4").tobytes()).hexdigest()
    found = keyed_ngrams(TRICKY + " Words 42", rich=True, version=version)
    keys = hashlib.sha256(repr(found).encode()).hexdigest()
    assert (table[:16], keys[:16]) == ("9b9900a3d16e2919", digest)


def test_no_character_outgrows_its_buffer():
    characters = [chr(code) for code in range(CODE_POINTS) if not 0xD800 <= code < 0xE000]
    for tile in cut_tiles(pa.array(characters)):
        _, bounds, spans, stream = read_ngrams(tile, rich=False)
        ends = np.append(0, spans[: bounds[-1], 1] + 1)[bounds]
        assert (np.diff(ends) <= MAX_GROWTH * np.diff(tile.offsets)).all()
        n_tokens = np.searchsorted(np.flatnonzero(stream[: ends[-1]] <= GAP), ends)
        assert (np.diff(n_tokens) <= MAX_TOKENS_PER_BYTE * np.diff(tile.offsets)).all()


def test_distinct_ngrams_have_distinct_keys():
    words = [f"{a}{n}" for a in "ab" for n in range(400)]
    (tile,) = cut_tiles(" ".join(f"{a} {b}" for a in words for b in words))
    keys = np.sort(read_ngrams(tile, rich=True).keys)
    assert np.count_nonzero(np.diff(keys[keys % 2 == 0])) + 1 == len(words) + len(words) ** 2


def test_any_arrow_layout(monkeypatch):
    monkeypatch.setattr(tokenizer, "TILE_BYTES", 8)
    rows = ["", "one two", None, "x " * 30, "", "three", None, ""]
    expected = [slow_ngrams(row or "") for row in rows]
    for kind in (pa.string(), pa.large_string()):
        array = pa.array(["skipped", *rows], kind)[1:]
        assert ngrams(array) == expected
        assert ngrams(pa.chunked_array([array[:3], array[:0], array[3:]])) == expected


def strings_of(data, offsets, valid=None):
    buffers = [valid, pa.py_buffer(np.int32(offsets)), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.string(), len(offsets) - 1, buffers)


def test_a_null_hides_its_bytes():
    assert ngrams(strings_of(b"onetwo", [0, 3, 6], pa.py_buffer(b"\2"))) == [[], ["two"]]


def test_broken_utf8_stays_in_its_row():
    assert ngrams(strings_of(b"a\xf0\x80ok", [0, 3, 5])) == [["a", "\ufffd", "\ufffd"], ["ok"]]


def test_refusals(monkeypatch):
    with pytest.raises(InputError, match="damaged"):
        cut_tiles(strings_of(b"onetwo", [0, 600, 6]))
    with pytest.raises(InputError, match="not valid Unicode"):
        cut_tiles("half \ud83d")
    monkeypatch.setattr(tokenizer, "MAX_TEXT_BYTES", 5)
    for long in ("too long", pa.array(["too long"])):
        with pytest.raises(InputError, match="limit is 5"):
            cut_tiles(long)


@pytest.mark.parametrize(
    "forms",
    [
        ("indirim", "İndirim", "İNDİRİM", "İndirim".lower(), "INDIRIM"),
        ("ışık", "IŞIK"),
        ("خصم", "خـــصم", "خَصْم"),
        ("καλημέρα", "ΚΑΛΗΜΕΡΑ"),
        ("שלום", "שָׁלוֹם"),
    ],
)
def test_forms_of_one_word(forms):
    assert len({tuple(row) for row in keyed_ngrams(list(forms))}) == 1


def test_other_dots_and_accents_stay():
    assert ngrams(["żal café í"]) == [["żal", "café", "í"]]
