"""A preview's JSON as a data frame."""

import codecs
import re
from typing import Any

try:
    import geopandas
    import pandas
except ImportError as error:
    raise ImportError("a preview needs GeoPandas: pip install geopandas") from error


def _series(values: list[Any], sql_type: str) -> "pandas.Series":
    if sql_type == "GEOMETRY":
        return geopandas.GeoSeries.from_wkt(values)
    if re.fullmatch("U?(TINYINT|SMALLINT|INTEGER)|BIGINT", sql_type):
        return pandas.Series(pandas.array(values, dtype="Int64"))
    if re.fullmatch(r"FLOAT|DOUBLE|DECIMAL\([\d,]+\)", sql_type):
        return pandas.Series([None if v is None else float(v) for v in values], dtype="float64")
    if re.fullmatch(r"DATE|TIMESTAMP[\w ]*", sql_type):
        try:
            moments = pandas.to_datetime(values, format="ISO8601", utc="ZONE" in sql_type)
            return pandas.Series(moments)
        except ValueError:  # SQL has moments that pandas lacks, such as infinity
            pass
    if sql_type == "BLOB":
        values = [v and codecs.decode(v, "unicode_escape").encode("latin-1") for v in values]
    return pandas.Series(
        values, dtype={"BOOLEAN": "boolean", "VARCHAR": "string"}.get(sql_type, object)
    )


def to_frame(preview: dict[str, Any]) -> "pandas.DataFrame":
    columns = {
        column["name"]: _series([row[column["name"]] for row in preview["rows"]], column["type"])
        for column in preview["columns"]
    }
    if preview["crs"] is None:
        return pandas.DataFrame(columns)
    return geopandas.GeoDataFrame(columns, geometry="geom", crs=preview["crs"])
