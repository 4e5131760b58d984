import pytest

from symscore.data import read


@pytest.fixture
def read_text(tmp_path):
    """`read` of a file with the given text."""

    def read_text(text, encoding="utf-8", **options):
        path = tmp_path / "data.txt"
        path.write_bytes(text.encode(encoding))
        return read(path, **options)

    return read_text
