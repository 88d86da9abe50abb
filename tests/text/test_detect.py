import uuid

import pyarrow as pa
import pyarrow.csv
import pytest

from naivete.core.values.free_text import looks_like_text

FIRST = ["Ada", "Jean-Luc", "Mary Ann", "Søren", "Ludwig van", "Ines", "Tom", "Yusuf"]
LAST = ["Berg", "O'Neil", "Okafor", "Silva", "Novak", "Haddad", "Ito", "Meyer"]

TEXT = {
    "two short phrases": ["red apple", "blue sky"],
    "one message": ["Win money now"],
    "Chinese": ["免费领取奖品", "明天下午开会"],
    "Thai": ["อาหารร้านนี้อร่อยมากแต่รอนานไปหน่อย", "วันนี้ฝนตกหนักรถติดทั้งเมืองเลย"],
    "Hindi": ["आज मौसम बहुत अच्छा है", "मुझे यह फ़िल्म पसंद नहीं आई"],
    "capitals": [f"PARCEL {n} WAS LEFT AT THE WRONG DOOR" for n in range(99)],
    "bank lines": [f"CARD PAYMENT {LAST[n % 8].upper()} REF {n}" for n in range(99)],
    "short bank lines": [f"POS {LAST[n % 8].upper()} {n}" for n in range(99)],
    "title case": [f"Payment To {LAST[n % 8]} #{n}" for n in range(99)],
    "capitals without numbers": [f"{a} PAYS {b}".upper() for a in LAST for b in LAST],
    "mostly missing": [None] * 9000 + [f"called about bill {n}" for n in range(30)],
    "mostly blank": ["", " "] * 200 + [f"called about bill {n}" for n in range(30)],
    "mostly a placeholder": ["none"] * 4000 + [f"called about bill {n}" for n in range(1000)],
}
NOT_TEXT = {
    "nothing": [],
    "all missing": [None, None],
    "colours": ["red", "green", "blue"],
    "long categories": ["neither agree nor disagree", "agree to some extent"] * 20,
    "names": [f"{first} {last}" for first in FIRST for last in LAST],
    "names with titles": [f"{last}, Dr. {first}" for first in FIRST for last in LAST],
    "names in capitals": [f"{first} {last}".upper() for first in FIRST for last in LAST],
    "Chinese names": ["王小明", "李华", "欧阳娜娜"],
    "Arabic names": ["محمد علي", "فاطمة حسن أحمد"],
    "keys": [str(uuid.UUID(int=n * 7**40)) for n in range(900)],
    "addresses": [f"user.{n}@example.org" for n in range(900)],
    "links": [f"https://example.org/some/long-path/{n}?a=b" for n in range(900)],
    "times": [f"Mon Jan 4 12:{n:02}:00 UTC 2021" for n in range(60)],
    "codes": [f"AB {n} CD" for n in range(900)],
}


@pytest.mark.parametrize("name", TEXT)
def test_text(name):
    assert looks_like_text(pa.array(TEXT[name], pa.string()))


@pytest.mark.parametrize("name", NOT_TEXT)
def test_not_text(name):
    assert not looks_like_text(pa.array(NOT_TEXT[name], pa.large_string()))


def test_the_sample_spans_all_chunks():
    chunks = [["none"] * 700] * 3 + [[], [f"called about bill {n}" for n in range(700)]]
    assert looks_like_text(pa.chunked_array(chunks, pa.string()))


@pytest.mark.parametrize("name", [*TEXT, *NOT_TEXT])
def test_the_arrow_type_does_not_matter(name):
    strings = pa.array((TEXT | NOT_TEXT)[name], pa.string())
    coded = strings.dictionary_encode()
    views = pa.DictionaryArray.from_arrays(coded.indices, coded.dictionary.cast(pa.string_view()))
    for column in (strings.cast(pa.string_view()), coded, views):
        assert looks_like_text(pa.chunked_array([column[:1], column[1:]])) == (name in TEXT)


def test_public_sets(data):
    options = pyarrow.csv.ParseOptions(newlines_in_values=True)
    for path in [*(data / "text").glob("*.csv"), *(data / "tables").glob("*.csv")]:
        table = pyarrow.csv.read_csv(path, parse_options=options)
        strings = [field.name for field in table.schema if field.type == pa.string()]
        found = [name for name in strings if looks_like_text(table[name])]
        assert found == (["text"] if path.parent.name == "text" else []), path.name
