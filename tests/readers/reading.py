"""Write a small file and read it back."""

import io
import zipfile

from naivete.io.readers.api import read_table


def read(tmp_path, content, name="data.csv", **options):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(path, **options)


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def cells(frame):
    """Return a frame's columns as lists, with None for each missing cell."""
    return frame.astype(object).where(frame.notna(), None).to_dict("list")
