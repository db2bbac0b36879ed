"""Configs that write given rows, and readers of what they wrote."""

import contextlib
import sqlite3

import pyarrow as pa
import pyarrow.parquet as pq
import pyogrio
import shapely
from osgeo_utils.samples import validate_gpkg

CRS = "EPSG:32633"


def config_of(project, output, shapes=None, *, rows=1, layer=None, **columns):
    """A config whose layer `out` has the shapes (WKT), or else that many rows without any. Each
    column is a list of values, or SQL in which `i` counts the rows from 0."""
    listed = {name: values for name, values in columns.items() if isinstance(values, list)}
    count = max(map(len, [*listed.values(), shapes or range(rows)]))
    table = {"i": range(count)} | listed | ({"wkt": pa.array(shapes, "string")} if shapes else {})
    pq.write_table(pa.table(table), project / "rows.parquet")
    shape = {"type": "attributes", "columns": [{"to": "geom", "expr": "ST_GeomFromText(wkt)"}]}
    return {
        "working_crs": CRS,
        "sources": [{"id": "rows", "uri": "rows.parquet", "geometry": False}],
        "steps": [shape] if shapes else [],
        "mapping": [
            {"to": name} | ({"from": name} if name in listed else {"expr": sql})
            for name, sql in (columns or {"i": "i"}).items()
        ],
        "layers": [{"layer": "out"} | (layer or {})],
        "output": output,
    }


def read(path, layer=None, **options):
    """Through GDAL: the columns as lists, with the shapes as WKT under `geom`."""
    meta, table = pyogrio.read_arrow(path, layer=layer, **options)
    columns = table.to_pydict()
    if meta["geometry_type"]:
        shapes = shapely.from_wkb(columns.pop(meta["geometry_name"] or "wkb_geometry"))
        columns["geom"] = list(shapely.to_wkt(shapes, rounding_precision=6))
    return columns


def layers(path):
    return dict(map(tuple, pyogrio.list_layers(path)))


def query(path, sql):
    with contextlib.closing(sqlite3.connect(path)) as database:
        return database.execute(sql).fetchall()


def check_geopackage(path):
    assert validate_gpkg.check(str(path), abort_at_first_error=False, extra_checks=True) == []
    assert query(path, "PRAGMA integrity_check") == [("ok",)]
    for (name,) in query(path, "SELECT table_name FROM gpkg_geometry_columns"):
        assert query(path, f"SELECT rtreecheck('rtree_{name}_geom')") == [("ok",)]


def files(folder):
    """Everything below it, hidden or not, but for what config_of and the fixture wrote."""
    found = {str(path.relative_to(folder)) for path in folder.rglob("*")}
    return sorted(found - {"config.yaml", "rows.parquet"})
