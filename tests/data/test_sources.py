import datetime
import gzip
import io
import tracemalloc

import numpy as np
import pyarrow
import pytest
from numpy.testing import assert_allclose
from pyarrow import parquet

from symscore.data import read, reading, rows
from symscore.errors import DataError

AXES = {"site": ["a", "b", "c", "b"], "lat": [0, None, 0, 90], "lon": [0, None, 90, 0]}


def assert_axes(found, skipped=1):
    assert_allclose(found.rows.array(), np.eye(3), atol=1e-15)
    assert found.skipped == skipped


@pytest.fixture
def vectors():
    z = np.random.default_rng(0).normal(size=(1000, 3))
    return z / np.sqrt((z**2).sum(axis=1, keepdims=True))


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(rows, "CHUNK_VALUES", 900)
    monkeypatch.setattr(reading, "_MOST_VALUES_KEPT", 900)


def test_an_array_is_neither_read_nor_copied(vectors):
    vectors[700] *= 2
    found = read(vectors).rows
    (raw,) = found.raw_chunks()
    assert np.shares_memory(raw, vectors)
    with pytest.raises(DataError, match=r"Row 701 \(index 700\).*length 2"):
        found.array()


@pytest.mark.usefixtures("small_chunks")
@pytest.mark.parametrize("convert", [np.asarray, np.asfortranarray, np.float32, np.ndarray.tolist])
def test_chunks_are_contiguous_unit_vectors(vectors, convert):
    found = read(convert(vectors * 1.0009)).rows
    assert [len(chunk) for chunk in found.chunks()] == [300, 300, 300, 100]
    for chunk in [*found.chunks(), *found.raw_chunks()]:
        assert chunk.dtype == np.float64
        assert chunk.flags.c_contiguous
    assert_allclose(found.array(), vectors, atol=1e-7)


def test_any_length_can_be_normalised():
    found = read([[3e200, 4e200], [3e-200, 4e-200]], normalize=True)
    assert_allclose(found.rows.array(), [[0.6, 0.8]] * 2)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (np.array([10.0, 20, 30]), "--coords angle"),
        (np.empty((0, 3)), "no rows"),
        ([], "no rows"),
        ([[1, 0], [np.nan, 0]], "Row 2.*column 1: nan"),
        ([[1, 0], [1, 0, 0]], "Row 2 has 3 values"),
        (np.ones((2, 2, 2)), r"shape \(2, 2, 2\)"),
        (np.eye(2, dtype=complex), "No column holds numbers"),
        (None, "not a NoneType"),
        ("no-such-file.csv", "Cannot read no-such-file.csv"),
    ],
)
def test_bad_sources(source, message):
    with pytest.raises(DataError, match=message):
        read(source).rows.array()


def test_arrays_of_angles():
    assert_axes(read([[0, 0], [np.nan, np.nan], [90, 0], [0, 90]], coords="lonlat"))
    assert_axes(read(np.ma.masked_equal([[0, 0], [-9, -9], [90, 0], [0, 90]], -9), coords="lonlat"))
    assert_axes(read(np.array([(0, 0), (0, 90), (90, 0)], [("inc", "f4"), ("dec", "i2")])), 0)
    named = np.ma.array([(0, 0), (-1, -1), (90, 0), (0, 90)], dtype=[("lon", "i8"), ("lat", "i8")])
    named[1] = np.ma.masked
    assert_axes(read(named))
    assert_allclose(read([np.pi], coords="angle", unit="radians").rows.array()[0, 0], -1)


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_frames(library, vectors):
    frame = pytest.importorskip(library).DataFrame
    found = read(frame(AXES), by="site")
    assert_axes(found)
    assert list(found.groups) == ["a", "c", "b"]
    assert_axes(read(frame({"lat": ["0N", None, "0", "90°"], "lon": ["0", None, "90E", "0"]})))
    assert_allclose(read(frame(vectors)).rows.array(), vectors)
    embedded = frame({"id": range(1000), "embedding": vectors.tolist()})
    assert_allclose(read(embedded).rows.array(), vectors)
    assert_allclose(read(embedded, columns="embedding").rows.array(), vectors)
    assert read(frame(AXES)["lon"], coords="angle").rows.n == 3


def test_other_tables_keep_their_names():
    class Places(pytest.importorskip("pandas").DataFrame):
        pass

    for table in (AXES, pyarrow.table(AXES), Places(AXES)):
        assert_axes(read(table, coords="lonlat"))


def test_nullable_pandas_columns():
    assert_axes(read(pytest.importorskip("pandas").DataFrame(AXES).convert_dtypes()))


def test_npy_is_streamed(tmp_path, vectors, small_chunks):
    np.save(tmp_path / "z.npy", np.tile(vectors, (100, 1)))
    for options in ({}, {"columns": "1-3"}):
        tracemalloc.start()
        total = sum(c.sum(axis=0) for c in read(tmp_path / "z.npy", **options).rows.chunks())
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert peak < 100 * vectors.nbytes / 5
        assert_allclose(total, 100 * vectors.sum(axis=0))


def test_pickles_are_never_loaded(tmp_path):
    np.save(tmp_path / "z.npy", np.array([{}], dtype=object))
    with pytest.raises(DataError, match="as an array of numbers"):
        read(tmp_path / "z.npy")


@pytest.mark.usefixtures("small_chunks")
@pytest.mark.parametrize("nested", [False, True])
def test_parquet_is_streamed(tmp_path, vectors, nested):
    def write(z):
        columns = {"v": list(z)} if nested else dict(zip("xyz", z.T, strict=True))
        parquet.write_table(pyarrow.table(columns), tmp_path / "z.parquet", row_group_size=400)
        return tmp_path / "z.parquet"

    vectors[500] = np.nan
    found = read(write(vectors))
    assert (found.rows.n, found.skipped) == (999, 1)
    assert max(len(chunk) for chunk in found.rows.chunks()) <= 300
    assert_allclose(found.rows.array(), np.delete(vectors, 500, axis=0))
    vectors[900] = 0
    with pytest.raises(DataError, match=r"Row 901.*zero vector"):
        read(write(vectors))


def test_standard_input_in_each_format(monkeypatch):
    table, array = io.BytesIO(), io.BytesIO()
    parquet.write_table(pyarrow.table(AXES), table)
    np.save(array, np.eye(3))

    def piped(content):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))
        return read("-")

    assert_axes(piped(table.getvalue()))
    assert_axes(piped(array.getvalue()), 0)
    assert_axes(piped(b"1 0 0\n0 1 0\n0 0 1"), 0)
    for content, message in [
        (gzip.compress(b"1 0"), "compressed"),
        (b"\x80\x04K\x01.", "pickle"),
        (b"SIMPLE  =   T", "FITS"),
        (b"PK\x03\x04 cut short", "workbook"),
        (b"PAR1 cut short PAR1", "Parquet"),
    ]:
        with pytest.raises(DataError, match=message):
            piped(content)


def test_older_and_open_workbooks(tmp_path):
    rows = [["lon", "lat"], [0, 0], [90, 0], [0, 90]]
    book = pytest.importorskip("xlwt").Workbook()
    sheet = book.add_sheet("Places")
    for (row, column), value in np.ndenumerate(np.array(rows, dtype=object)):
        sheet.write(row, column, value)
    book.save(tmp_path / "places.xls")
    assert_axes(read(tmp_path / "places.xls"), skipped=0)

    pytest.importorskip("odf")
    frame = pytest.importorskip("pandas").DataFrame(rows[1:], columns=rows[0])
    frame.to_excel(tmp_path / "places.ods", index=False)
    assert_axes(read(tmp_path / "places.ods"), skipped=0)


def test_workbooks(tmp_path):
    book = pytest.importorskip("openpyxl").Workbook()
    book.active.append(["About this catalogue", 2024])
    sheet = book.create_sheet("Stars")
    for row in [
        ["A catalogue"],
        [],
        ["Name", "RA", "Dec"],
        ["a", "00:00:00", 0],
        ["b"],
        ["c", datetime.time(6), 0.0],  # what a spreadsheet makes of 06:00:00
        ["d", "0h", datetime.timedelta(hours=90)],
        ["Total", 6, 90],
    ]:
        sheet.append(row)
    sheet.merge_cells("A6:A7")
    book.save(tmp_path / "stars.xlsx")
    found = read(tmp_path / "stars.xlsx", by="Name")
    assert_axes(found)
    assert list(found.groups) == ["a", "c", "c"]
    assert "Read the sheet 'Stars', and not 'Sheet'." in found.notes

    sheet["C6"] = 150
    book.save(tmp_path / "stars.xlsx")
    with pytest.raises(DataError, match="Row 6, column Dec: the declination 150"):
        read(tmp_path / "stars.xlsx")
