"""GeoPackage output, as GDAL and SQLite see it."""

import datetime
import random
import sqlite3
import subprocess
import sys
from pathlib import Path

import geopandas
import pyogrio
import pytest
import shapely
from outputs import CRS, check_geopackage, config_of, layers, query, read

SINGLE, MULTI = "LINESTRING (0 0, 1 1)", "MULTILINESTRING ((2 2, 3 3))"


def scattered(count):
    chance = random.Random(5)
    return [
        shapely.Point(chance.uniform(0, 1e4), chance.uniform(0, 1e4)).buffer(30, quad_segs=2).wkt
        for _ in range(count)
    ]


def indexed(path, box):
    meets = "maxx >= {} AND maxy >= {} AND minx <= {} AND miny <= {}".format(*box)
    return sorted(key for (key,) in query(path, f"SELECT id FROM rtree_out_geom WHERE {meets}"))


def test_the_index_finds_the_right_rows(sanitized):
    shapes = [*scattered(6000), None, "POLYGON EMPTY"]
    sanitized.run(config_of(sanitized, "out.gpkg", shapes, i="i", long="repeat('é', i % 3000)"))
    check_geopackage(sanitized / "out.gpkg")
    box = (2000, 3000, 3500, 3900)
    meeting = shapely.intersects(shapely.from_wkt(shapes), shapely.box(*box)).nonzero()[0]
    found = read(sanitized / "out.gpkg", bbox=box)
    assert len(meeting) > 50
    assert sorted(found["i"]) == list(meeting)
    assert found["long"] == ["é" * (i % 3000) for i in found["i"]]
    assert len(indexed(sanitized / "out.gpkg", (-1e9, -1e9, 1e9, 1e9))) == 6000


@pytest.mark.parametrize("version", [None, "1.4"])
def test_gdal_can_edit_it_and_the_index_follows(project, version):
    path = project / "out.gpkg"
    frame = geopandas.GeoDataFrame({"i": [-1]}, geometry=[shapely.box(-9, -9, -8, -8)], crs=CRS)
    if version:
        frame.to_file(path, layer="first", dataset_options={"VERSION": version})
    project.run(config_of(project, "out.gpkg", scattered(3000)) | {"overwrite": not version})
    frame.to_file(path, layer="out", mode="a")
    for sql in (
        "UPDATE out SET geom = (SELECT geom FROM out WHERE i = -1) WHERE fid IN (5, 6, 7)",
        "UPDATE out SET geom = NULL WHERE fid IN (6, 8)",
        "UPDATE out SET geom = (SELECT geom FROM out WHERE i = -1) WHERE fid = 8",
        "UPDATE out SET fid = 9000 WHERE fid = 7",
        "DELETE FROM out WHERE fid BETWEEN 100 AND 1099",
    ):
        ogrinfo = Path(sys.prefix) / "bin/ogrinfo"
        subprocess.run([ogrinfo, "-q", path, "-sql", sql], check=True)
    check_geopackage(path)
    assert indexed(path, (-8.5, -8.5, -8.5, -8.5)) == [5, 8, 3001, 9000]
    assert len(indexed(path, (-1e9, -1e9, 1e9, 1e9))) == 2000
    assert pyogrio.read_info(path, layer="out")["features"] == 2001


def test_a_late_multi_makes_all_earlier_rows_multis(sanitized):
    shapes = [None, "LINESTRING EMPTY", *[SINGLE] * 5000, MULTI, *[SINGLE] * 3000]
    sanitized.run(config_of(sanitized, "out.gpkg", shapes))
    check_geopackage(sanitized / "out.gpkg")
    promoted = {SINGLE: "MULTILINESTRING ((0 0, 1 1))", "LINESTRING EMPTY": "MULTILINESTRING EMPTY"}
    assert read(sanitized / "out.gpkg")["geom"] == [promoted.get(s, s) for s in shapes]
    assert layers(sanitized / "out.gpkg") == {"out": "MultiLineString"}


def test_a_late_other_kind_leaves_every_row_as_it_came(sanitized):
    shapes = [*[SINGLE] * 2500, MULTI, None, "LINESTRING EMPTY", *[SINGLE] * 4000, "POINT (1 2)"]
    sanitized.run(config_of(sanitized, "out.gpkg", shapes))
    check_geopackage(sanitized / "out.gpkg")
    assert read(sanitized / "out.gpkg")["geom"] == shapes
    assert layers(sanitized / "out.gpkg") == {"out": "Unknown"}


def test_what_it_cannot_hold_is_counted(sanitized):
    config = config_of(
        sanitized,
        "out.gpkg",
        real=[float("nan"), float("inf")],
        moment="TIMESTAMP '1969-12-31 23:59:58.6786' + to_microseconds(i * 400)",
        day="if(i = 0, 'infinity', '0001-01-01')::DATE",
        money="(i + 1234567890123456789)::DECIMAL(30, 2)",
        exact="0.1::DECIMAL(38, 20)",
    )
    warnings = sanitized.run(config).stderr
    assert query(sanitized / "out.gpkg", "SELECT real, moment, day, exact FROM out") == [
        (None, "1969-12-31T23:59:58.679", None, 0.1),
        (float("inf"), "1969-12-31T23:59:58.679", "0001-01-01", 0.1),
    ]
    assert "1 value of 'real' became NULL for being NaN" in warnings
    assert "1 value of 'moment' had to be rounded to milliseconds" in warnings
    assert "1 value of 'day' outside the years" in warnings
    assert "2 values of 'money' lost digits" in warnings
    assert "'exact'" not in warnings


def test_a_timestamp_with_a_zone_is_in_utc(project):
    config = config_of(project, "out.gpkg", at="TIMESTAMPTZ '2020-01-02 03:04:05+02'")
    project.run(config, env={"TZ": "Asia/Tokyo"})
    check_geopackage(project / "out.gpkg")
    assert read(project / "out.gpkg")["at"] == [
        datetime.datetime(2020, 1, 2, 1, 4, 5, tzinfo=datetime.UTC)
    ]


def test_many_columns_and_too_many(project):
    def wide(count):
        return config_of(
            project, "out.gpkg", ["POINT (1 2)"], **{f"c{n}": [n] for n in range(count)}
        )

    project.run(wide(1998))
    assert query(project / "out.gpkg", "SELECT * FROM out")[0][2:] == tuple(range(1998))
    assert "has 1999 columns, but GeoPackage holds at most 1998" in project.fail(wide(1999))


def test_each_crs_is_labelled_as_itself(project):
    codes = ["EPSG:4326", "ESRI:54009", "IGNF:LAMB93", "IGNF:LAMB1", "EPSG:8857", "EPSG:4979"]
    config = config_of(project, "out.gpkg", ["POINT (500000 5000000)"])
    project.run(config | {"layers": [{"layer": f"l{n}", "crs": c} for n, c in enumerate(codes)]})
    check_geopackage(project / "out.gpkg")
    for n, code in enumerate(codes):
        crs = geopandas.read_file(project / "out.gpkg", layer=f"l{n}").crs
        assert crs.equals(code, ignore_axis_order=True), code


def test_metadata_and_descriptions(project):
    config = config_of(project, "out.gpkg", ["POINT (1 2)"], layer={"description": "Ducks' homes"})
    project.run(config | {"description": "A survey", "metadata": {"abstract": "<a> & 'b'"}})
    check_geopackage(project / "out.gpkg")
    info = pyogrio.read_info(project / "out.gpkg")
    assert info["dataset_metadata"] == {"description": "A survey", "abstract": "<a> & 'b'"}
    assert info["layer_metadata"]["DESCRIPTION"] == "Ducks' homes"


@pytest.mark.parametrize(
    "setup",
    [
        "PRAGMA journal_mode = WAL",
        "PRAGMA auto_vacuum = FULL; VACUUM",
        "PRAGMA page_size = 1024; VACUUM",
        "CREATE TABLE t AS SELECT zeroblob(99999); DROP TABLE t",
    ],
)
def test_overwrite_false_adds_to_any_geopackage(sanitized, setup):
    path = sanitized / "out.gpkg"
    geopandas.GeoDataFrame({"n": [7]}, geometry=[shapely.Point(1, 2)], crs=CRS).to_file(
        path, layer="first"
    )
    database = sqlite3.connect(path)
    database.executescript(setup)
    database.close()
    config = config_of(sanitized, "out.gpkg", scattered(500)) | {"overwrite": False}
    sanitized.run(config)
    check_geopackage(path)
    assert read(path, "first") == {"n": [7], "geom": ["POINT (1 2)"]}
    assert read(path, "out")["i"] == list(range(500))
    assert "'out.gpkg' already has a layer 'out'" in sanitized.fail(config)
