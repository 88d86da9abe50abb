"""Small files that would cost a great deal are refused before they do."""

import gzip

import openpyxl
import pytest
from PIL import Image
from readers.reading import read, zipped

from naivete.errors import InputError
from naivete.io.readers.api import read_table
from naivete.io.readers.files import Files
from naivete.io.readers.pictures import read_picture


@pytest.mark.parametrize("above", ["", "x,y\n1,2\n"])
def test_cells_in_a_row(tmp_path, above):
    with pytest.raises(InputError, match=r"line [13] has more than the limit of 100,000 cells"):
        read(tmp_path, gzip.compress(f"{above}{'1,' * 100_000}1\n".encode()))
    (tmp_path / "under.csv").write_text("1," * 99_999 + "1\n")
    assert len(Files([tmp_path / "under.csv"]).names) == 100_000


def test_a_far_index_in_a_sparse_file(tmp_path):
    with pytest.raises(InputError, match="limit of 100,000 cells"):
        read(tmp_path, "1 2000000000:1\n")


def with_stray(tmp_path, place, value):
    book = openpyxl.Workbook()
    for row in [("x", "y"), *enumerate("ab" * 15)]:
        book.active.append(row)
    book.active[place], book.active[place].style = value, "Bad"
    book.create_sheet("tidy").append(["x", "y"])
    book.save(tmp_path / "a.xlsx")
    return tmp_path / "a.xlsx"


def test_the_extent_of_a_sheet(tmp_path):
    path = with_stray(tmp_path, "XFD5000", "oops")
    with pytest.raises(InputError, match=r"'Sheet'.*row 5,000 and column 16,384.*stray"):
        read_table(path)
    assert list(read_table(path, sheet="tidy")) == ["x", "y"]
    assert read_table(with_stray(tmp_path, "XFD5000", None)).shape == (30, 2)
    assert read_table(with_stray(tmp_path, "CV50000", "oops"))["y"].count() == 30


def open_document(rows_apart, columns_apart):
    def row(*values, gap=""):
        cell = '<table:table-cell office:value-type="float" office:value="{}"/>'
        return f"<table:table-row>{gap}{''.join(map(cell.format, values))}</table:table-row>"

    gap = f'<table:table-cell table:number-columns-repeated="{columns_apart}"/>'
    empty = f'<table:table-row table:number-rows-repeated="{rows_apart}">{gap}</table:table-row>'
    sheet = f'<table:table table:name="t">{row(1.5, 2)}{empty}{row(3, gap=gap)}</table:table>'
    content = f"<office:document-content>{sheet}</office:document-content>"
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": kind, "META-INF/manifest.xml": "<a/>", "content.xml": content})


def test_the_extent_of_an_open_document(tmp_path):
    assert read(tmp_path, open_document(9, 1))["2"].tolist() == [2, 3]
    with pytest.raises(InputError, match="row 5,002 and column 16,001"):
        read(tmp_path, open_document(5000, 16_000))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("side", [8400, 10_000, 14_000])
def test_pixels_in_a_picture(tmp_path, side):
    Image.new("1", (side, side)).save(tmp_path / "a.png")
    with pytest.raises(InputError, match="limit of 70,000,000 pixels"):
        read_picture(tmp_path / "a.png")


def test_json_objects_that_each_have_their_own_keys(tmp_path):
    with pytest.raises(InputError, match="9,000 keys in 9,000 objects"):
        read(tmp_path, "".join(f'{{"word{n}": 1}}\n' for n in range(9000)))
