import numpy as np
import pytest
from numpy.testing import assert_allclose

from symscore.errors import DataError


def on_globe(lon, lat):
    lon, lat = np.radians(lon), np.radians(lat)
    return np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])


PLACES = on_globe([30.25, -100.5, 15], [12.5, -0.5, 45])
CLEAN = "site,lat,lon\nA,12.5,30.25\nB,-0.5,-100.5\nC,45,15\n"
ROWS = CLEAN.partition("\n")[2]
FORMS = {
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas and spaces": CLEAN.replace(",", " ").replace(".", ","),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "capitals and units": "Site,LATITUDE (deg),Longitude [°]\n" + ROWS,
    "units row": "site,lat,lon\n,deg,deg\n" + ROWS,
    "title": "Latitude and longitude, 2024\n\n" + CLEAN,
    "export details": "Rows,3\nOrigin,10,20\n" + CLEAN,
    "comments": '# a 5" core\n' + CLEAN.replace("B,", "\n#X,80,80\nB,"),
    "header in a comment": "# From a survey\n# " + CLEAN.replace(",", " "),
    "totals": CLEAN + "Mean,19,-18.4\n\nSource: a survey\n",
    "ragged": "lat,lon,note\n12.5,30.25\n-0.5,-100.5,odd,very\n45,15\n",
    "quoted": CLEAN.replace("A", '"A, upper\nflow"').replace("45", '"45"'),
    "labels with spaces": CLEAN.replace(",", " ").replace("A", "San Luis Obispo"),
    "gap in aligned text": "id  lat    lon\nA   12.5   30.25\n    -0.5   -100.5\nC   45     15\n",
    "no note between spaces": "lat lon note\n12.5 30.25\n-0.5 -100.5 odd\n45 15 fine\n",
    "aligned without a last cell": "lat   lon    h\n12.5  30.25  1\n-0.5  -100.5\n45    15     2\n",
    "a short row of gaps": "lat lon h\n12.5 30.25 1\nNA NA\n-0.5 -100.5 2\n45 15 3\n",
    "doubt in unused cells": "lat lon n a b\n12.5 30.25 x 1 2\n-0.5 -100.5 y 1\n45 15 z 1 2\n",
    "a sample called #12": CLEAN.replace("B,", "#12,"),
    "a first sample called #12": CLEAN.replace("A,", "#12,").replace(",", " "),
    "every label with #": CLEAN.replace("\nA", "\n#1").replace("B", "#2").replace("C", "#c"),
    "a quoted label with #": CLEAN.replace("B,", '"#B",'),
    "a numbered row left out": "id,lat,lon\n1,12.5,30.25\n#2,8,8\n3,-0.5,-100.5\n4,45,15\n",
    "a bare row left out": "lat,lon\n12.5,30.25\n#8,8\n-0.5,-100.5\n45,15\n#9,9\n",
    "row names from R": '"lat" "lon"\n"1" 12.5 30.25\n"2" -0.5 -100.5\n"3" 45 15\n',
    "unnamed last column": "id,lat,lon\n1,12.5,30.25,7\n2,-0.5,-100.5,7\n3,45.0,15.0,7\n",
    "map positions too": "x,y,lat,lon\n5,6,12.5,30.25\n5,7,-0.5,-100.5\n5,8,45,15\n",
    "errors too": "lat,lon,lat_err,lon_err\n12.5,30.25,1,1\n-0.5,-100.5,1,1\n45,15,1,1\n",
    "degree signs": "lat,lon\n12.5°,30.25°\n−0.5º,−100.5 deg\n45 °,15\n",
    "compass letters": "lat,lon\n12.5N,30.25 E\n0.5s,W100.5\nN 45,15°E\n",
    "letters in columns": "lat,ns,lon,ew\n12.5,N,30.25,E\n0.5,S,100.5,W\n45,N,15,E\n",
    "letters between spaces": "lat lon\n12.5 N 30.25 E\n0.5 S 100.5 W\n45 N 15 E\n",
    "sexagesimal": "lat,lon\n12°30′N,30:15:00\n-00:30:00,100°30'0\"W\n45 00 00,15d00m00s\n",
    "sexagesimal between spaces": "lat lon\n12° 30' N 30° 15' E\n0° 30' S 100° 30' W\n45 15\n",
    "degrees west": "lat,lon (°W)\n12.5,-30.25\n-0.5,100.5\n45,-15\n",
    "west without brackets": "Lat N,Long W\n12.5,-30.25\n-0.5,100.5\n45,-15\n",
    "s for site": "lat_s,lon_s\n12.5,30.25\n-0.5,-100.5\n45,15\n",
    "letters elsewhere": "EW,lat,lon,N/S\nE,12.5,30.25,N\nW,0.5,100.5,S\nE,45,15,N\n",
    "minutes in columns": "lat_d,lon_d,lat_m,lon_m\n12.0,30,30,15\n-0,-100,30,30\n45,15,0,0\n",
    "minutes and letters in columns": "Lat deg,min,,Lon deg,min,\n"
    "12,30,N,30,15,E\n0,30,S,100,30,W\n45,0,N,15,0,E\n",
    "a range is not minutes": "lat_deg,lat_min,lat_max,lon_deg\n"
    "12.5,1,2,30.25\n-0.5,1,2,-100.5\n45,1,2,15\n",
    "several totals": CLEAN + "Fisher mean,19,-18.4\nSt dev,23,71\n",
    "an unused column of lists": 'lat,lon,refs\n12.5,30.25,"[1, 2]"\n-0.5,-100.5,[3]\n45,15,\n',
    "JSON Lines": '{"lat":12.5,"lon":30.25}\n{"lon":-100.5,"lat":-0.5}\n{"lat":45,"lon":15}\n',
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_directions(read_text, form):
    assert_allclose(read_text(FORMS[form]).rows.array(), PLACES, atol=1e-15)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_encodings(read_text, encoding):
    found = read_text(CLEAN.replace("A", "Åre").replace("45", "45°"), encoding, by="site")
    assert_allclose(found.rows.array(), PLACES, atol=1e-15)
    assert list(found.groups) == ["Åre", "B", "C"]


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("ra,dec\n05:40:30,-00:30:00\n", {}, {"ra": 85.125, "dec": -0.5}),
        ("name RA Dec\nM1 05 40 30.0 -00 30 00\n", {}, {"ra": 85.125, "dec": -0.5}),
        ("RAJ2000,DEJ2000\n5h40m30s,10\n", {}, {"ra": 85.125, "dec": 10}),
        ("ra,dec\n85°07'30\",10\n", {}, {"ra": 85.125, "dec": 10}),
        ("_RAJ2000,_DEJ2000\n85.5,10\n", {}, {"ra": 85.5, "dec": 10}),
        ("RAh RAm RAs DE- DEd DEm DEs\n5 40 30 - 0 30 0\n", {}, {"ra": 85.125, "dec": -0.5}),
        ("ra_h,ra_m,dec\n05,40,10\n", {"columns": "1,3"}, {"ra": 85, "dec": 10}),
        ("ra,dec,type\n85,10,S\n", {}, {"ra": 85, "dec": 10}),
        ("dec (deg),m,inc\n85,7,10\n", {}, {"dec": 85, "inc": 10}),
        ("lat,lon_w,lon_e\n10,20,30\n", {"columns": "lon_w,lat"}, {"lon": 20, "lat": 10}),
        ("trend (gon),plunge (gon)\n390,50\n", {}, {"trend": 351, "plunge": 45}),
        ("strike,dip,rake,dip_dir\n045,61,9,NW\n", {}, {"strike": 225, "dip": 61}),
        ("site,strike/dip\nA,045/61NW\n", {}, {"strike": 225, "dip": 61}),
        ("A 045/61 7\n", {"coords": "dipdirdip", "columns": "2"}, {"dipdir": 45, "dip": 61}),
        ("045/61\n", {"coords": "dipdirdip"}, {"dipdir": 45, "dip": 61}),
        ('t,e\n"a, b","[0.6, 0.8]"\n', {}, {"e_1": 0.6, "e_2": 0.8}),
        ("[0.6,0.0,0.0,0.8]\n", {}, {"x1": 0.6, "x2": 0, "x3": 0, "x4": 0.8}),
        ("ra_hours,dec\n5.5,10\n", {}, {"ra": 82.5, "dec": 10}),
        ("ra,dec\n5.5,10\n", {"unit": "degrees"}, {"ra": 5.5, "dec": 10}),
        ("Inc,Dec\n-60,200\n", {}, {"dec": 200, "inc": -60}),
        ("strike,dip\n045,61N\n", {}, {"strike": 225, "dip": 61}),
        ("strike,dip\n045,61S\n", {}, {"strike": 45, "dip": 61}),
        ("strike,dip,side\nN30W,20,SW\n", {}, {"strike": 150, "dip": 20}),
        ("Dip direction  Dip\n120  30\n", {}, {"dipdir": 120, "dip": 30}),
        ("trend,plunge\n10,-20\n", {}, {"trend": 190, "plunge": 20}),
        ("trend,plunge\n10,-20\n", {"coords": "decinc"}, {"dec": 10, "inc": -20}),
        ("phi,theta\n10,20\n", {"coords": "colatlon"}, {"colat": 20, "lon": 10}),
        ("lat (rad),lon (rad)\n1,2\n", {}, {"lon": 2, "lat": 1}),
        (",θ\n1,80\n2,90\n", {}, {"angle": 80}),
        ('heading\n""\n80\n', {}, {"angle": 80}),
        ("direction\nNNE\nW\n", {}, {"angle": 22.5}),
        ("hour\n06:30\n", {"coords": "angle"}, {"angle": 97.5}),
        ("angle\n12,5\n30,25\n", {}, {"angle": 12.5}),
        ("S1 10 20\nS2 30 40\n", {"coords": "decinc"}, {"dec": 10, "inc": 20}),
        ("10 20 30\n", {"coords": "decinc", "columns": [3, "1"]}, {"dec": 30, "inc": 10}),
        ("a,B\n10,20\n", {"coords": "decinc", "columns": "b,A"}, {"dec": 20, "inc": 10}),
        ("0,1,2\n0.0,0.6,0.8\n", {}, {"x": 0, "y": 0.6, "z": 0.8}),
        ("id,k,e1,e2\n1,7,3,4\n", {"normalize": True}, {"e1": 0.6, "e2": 0.8}),
        ("9 9 3 4\n", {"columns": "3-4", "normalize": True}, {"x": 0.6, "y": 0.8}),
        ("t,qw,qx,qy,qz\n5,-1,0,0,0\n", {}, {"qw": 1, "qx": 0, "qy": 0, "qz": 0}),
    ],
)
def test_the_first_direction(read_text, text, options, expected):
    found = read_text(text, **options)
    assert found.convention.describe(found.rows.array()[0]) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("# survey\nlat,lon\n\n10,20\n150,20\n", {}, "Line 5, column lat: the latitude 150 "),
        ("dec,inc\n999,20\n", {}, "Line 2, column dec: the declination 999 "),
        ("dec,inc\n10,20\n1O,20\n", {}, "Line 3, column dec: '1O' is not"),
        ("abc 30\n13 31\n14 32\n", {"coords": "lonlat"}, "Line 1, column 1: 'abc'"),
        ("dec,inc\n10,20\n30,\n", {}, "Line 3, column inc: the value is missing.*dec has 30"),
        ("x,y,z\n1,0,0\n0,0,0\n", {"normalize": True}, r"Line 3.*\(0, 0, 0\) is a zero vector"),
        ("x,y\n1.002,0\n", {}, "Line 2.*length 1.002.*--normalize"),
        ("x,y\n1_0,0\n", {"normalize": True}, "'1_0' is not a number"),
        ("", {}, "no rows"),
        ("dec,inc\n", {}, "no rows"),
        ("dec,inc\n,\n", {}, "No row has values"),
        ("10\n20\n", {}, "--coords angle"),
        ("lat,lon\n1,2\n0.5,6.2832\n", {}, "--degrees or --radians"),
        ("lat (deg),lon\n1,2\n", {"unit": "radians"}, "--radians contradicts"),
        ("lat,lon\n1°,2\n", {"unit": "radians"}, "Line 2, column lat: this is not in radians"),
        ("ra,dec\n10.5,41\n", {}, "degrees or in hours.*--degrees"),
        ("ra,dec\n10:61:00,41\n", {}, "more than 60"),
        ("lat,lon\n-10S,20\n", {}, "both a minus sign and a compass letter"),
        ("12 N 30 W\n", {"coords": "lonlat"}, "does not fit the longitude"),
        ("strike,dip\n0,60N\n", {}, "Line 2, column dip: a strike of 0"),
        ("theta,phi\n10,20\n", {"normalize": True}, "--coords"),
        ("azi,inc\n10,20\n", {}, "--coords"),
        ("lat,lon,dec,inc\n10,20,30,40\n", {}, "(?s)--columns lon,lat.*--columns dec,inc"),
        ("10 20 30\n", {"coords": "decinc"}, "1, 2, 3. Choose with --columns"),
        ("dipdir,dip\n10,20\n", {"coords": "strikedip"}, "say --coords dipdirdip"),
        (CLEAN, {"coords": "lonlat", "columns": "lat,lon"}, "--columns lon,lat"),
        (CLEAN, {"columns": "lat,height"}, "no column 'height'.*site, lat, lon"),
        (CLEAN, {"columns": [0, 1]}, "positions run from 1 to 3"),
        ("# latitude and longitude\n10 20\n", {"coords": "lonlat"}, "--columns by position"),
        ("0.5 0.25 7\n" * 10, {"normalize": True}, "whole numbers in 3.*--columns"),
        ("dec inc k\n10 20 30\n11 31\n12 22 32\n", {}, "Line 3 has 2 cells.*'11 31'. Write NA"),
        ("id dec inc k\n1 100 20 8\n2  30 7\n3 100 20 8\n", {}, "Line 3 has 3 cells"),
        ("dec inc s w k\n1 20 a 3 4\n1 20 b 4\n", {"weights": "w"}, "Line 3.*column w could"),
        ("dec inc g note\n1 20 a x\n1 20 y\n", {"by": "g"}, "Line 3.*column g could"),
        ("lat_d,lat_m,lon\n10,,20\n", {}, "Line 2, column lat_d: '10' does not hold both"),
        ("lat,lon (°W)\n10,-20\n", {}, "counts towards the west.*Name it lon"),
        ("a,[1.5,2.5,3.5,4.5]\n", {"normalize": True}, "opens a list"),
        ('e\n"[0.6, 0.8]"\n"[1, 0, 0]"\n', {}, "Line 3, column e: .* does not hold 2 numbers"),
        ('"dec\n",inc,"a\nb"\n10,20,1\n', {"columns": "x"}, "The columns are dec, inc, 3;"),
        ("dec,inc\n12,5,30,5\n", {}, "Line 2 has 4 cells"),
        ('site,dec,inc\n",13,31\n",14,32\nD,15,33\n', {}, "Line 2: a quote mark"),
        ("dec,inc,w\n10,20,-1\n", {"weights": "w"}, "Line 2, column w: the weight is -1"),
        ('dec,inc,w\n10,20,"1,200"\n', {"weights": "w"}, "could be 1.2 or 1200"),
    ],
)
def test_messages(read_text, text, options, message):
    with pytest.raises(DataError, match=message):
        read_text(text, **options)


def test_weights_and_groups_follow_the_rows_used(read_text):
    text = "g,a,b,w\n01,0,0,2\n1,NA,NA,\n2,90,0,3\n01,0,90,0.5\n"
    found = read_text(text, coords="lonlat", weights="w", by=1)
    assert found.skipped == 1
    assert "Skipped 1 row with no coordinates." in found.notes
    assert_allclose(found.rows.array(), np.eye(3), atol=1e-15)
    groups = found.split()
    assert {label: list(group.weights) for label, group in groups.items()} == {
        "01": [2, 0.5],
        "2": [3],
    }
    assert_allclose(groups["01"].rows.array(), np.eye(3)[[0, 2]], atol=1e-15)


def test_a_label_that_looks_like_a_plane_stays_whole(read_text):
    assert list(read_text("core,dec,inc\n101/2,10,20\n", by=1).groups) == ["101/2"]


def test_assumptions_are_stated(read_text):
    assert read_text(FORMS["title"]).notes == (
        "Skipped 1 line above the table.",
        "Read columns lon, lat as longitude and latitude (--coords lonlat).",
        "Took the angles to be in degrees.",
    )
    assert read_text(CLEAN, coords="lonlat", columns="lon,lat", unit="degrees").notes == ()


def test_any_token_can_be_a_word_with_a_vector(read_text):
    words = ["the", '"', "#", "%", ",", "-", "1990", "''", '"']
    vectors = np.random.default_rng(0).normal(size=(len(words), 25))
    lines = [" ".join(map(str, [word, *row])) for word, row in zip(words, vectors, strict=True)]
    found = read_text("\n".join([f"{len(words)} 25", *lines]), normalize=True)
    assert_allclose(found.rows.array(), vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


@pytest.mark.parametrize("header", ["", "# vectors\n", "word e1 e2 e3\n"])
def test_hashtags_are_words_too(read_text, header):
    text = header + "#first 1.0 0 0\nthe 0 1.0 0\n# a remark\nof 0 1.0 0\n#last 0 0 1.0\n"
    assert_allclose(read_text(text).rows.array(), np.eye(3)[[0, 1, 1, 2]])


def test_a_row_that_may_be_commented_out_is_named(read_text):
    notes = read_text(FORMS["comments"]).notes
    assert "If #X is a label and not a comment, put it in double quotes." in notes


@pytest.mark.parametrize(
    "row", ["{:02}:{:02}:30.5,{}00:{:02}:00", " {:02}:{:02}:30.5  {}00:{:02}:00"]
)
def test_large_catalogues(read_text, row):
    hours, minutes = np.random.default_rng(2).integers([24, 60], size=(12000, 2)).T
    lines = [row.format(h, m, "+-"[h % 2], m) for h, m in zip(hours, minutes, strict=True)]
    separator = "," if "," in row else " "
    text = "\n".join([f"ra{separator}dec", *lines, f"6h{separator}10", ""])
    ra, dec = 15 * hours + minutes / 4 + 30.5 / 240, (-1.0) ** hours * minutes / 60
    assert_allclose(read_text(text).rows.array(), on_globe([*ra, 90], [*dec, 10]), atol=1e-14)
    with pytest.raises(DataError, match=r"Line 12003, column ra: .*past 24 hours"):
        read_text(text + row.format(25, 0, "+", 0))


@pytest.mark.parametrize("row", ["g{},{},{}", "g{} {} {}", " g{}  {:7} {:7}", "g{};{};{}"])
def test_large_files(read_text, row):
    """Above some size other parsers take over, which must agree about values and lines."""
    lon, lat = np.random.default_rng(1).uniform(-90, 90, (2, 16000)).round(3)
    lines = [row.format(i % 3, *pair) for i, pair in enumerate(zip(lon, lat, strict=True))]
    lines[9000:9000] = ["", "#" + row.format(9, 80, 80)]
    text = "\n".join([row.format("", "lon", "lat"), *lines, ""])
    text = text.replace(".", ",") if ";" in row else text
    found = read_text(text, by="g")
    assert_allclose(found.rows.array(), on_globe(lon, lat), atol=1e-15)
    assert list(found.groups[:4]) == ["g0", "g1", "g2", "g0"]
    for value in ("150", "abc"):
        with pytest.raises(DataError, match=f"Line 16004, column lat: .*{value}"):
            read_text(text + row.format(0, 10, value))
