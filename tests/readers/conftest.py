import pytest

from naivete.io.readers import streams


@pytest.fixture
def small_blocks(monkeypatch):
    """Cut files into many blocks, so that a few kilobytes behave as gigabytes do."""
    blocks = streams.TextFile.blocks

    def smaller(self, size, inside_quotes=None):
        return blocks(self, 300 if inside_quotes else size, inside_quotes)

    monkeypatch.setattr(streams.TextFile, "blocks", smaller)
