"""Reads from a real PostGIS server."""

import datetime
import uuid
from decimal import Decimal

from reading import column, config, read


def test_columns_keep_their_types(sanitized, postgis):
    postgis.execute("""
        CREATE SCHEMA "Park";
        CREATE DOMAIN price AS numeric(6, 2); CREATE TYPE mood AS ENUM ('shy');
        CREATE TABLE "Park"."Duck's" (gone int, id int8, shape geometry(PointZ, 32633),
            "Na""me" text,
            cost price, ratio numeric, ringed bool, seen date, fed timestamp, tag uuid, more jsonb,
            photo bytea, names text[], eggs int[], mood mood, nap interval, nest geometry);
        ALTER TABLE "Park"."Duck's" DROP gone;
        INSERT INTO "Park"."Duck's" VALUES (1, 'POINT (500000 6600000 5)', 'Bjørn', 12.5, 0.1, true,
            '1950-05-17', '2024-05-17 10:30:00.123456', '00000000-0000-0000-0000-000000000007',
            '{"a": 1}', '\\x00ff', ARRAY[E'a,"b"\\n', NULL], '{1,2}', 'shy',
            '2 days 01:00', 'POINT (1 2)');
        INSERT INTO "Park"."Duck's" DEFAULT VALUES""")
    mapping = {"steps": [{"type": "attributes", "columns": [{"to": "nap", "expr": "epoch(nap)"}]}]}
    (full, empty), _ = read(
        sanitized, {"uri": postgis.url, "layer": "park.duck's"}, "--strict", **mapping
    )
    assert full == {
        "id": 1,
        'Na"me': "Bjørn",
        "cost": Decimal("12.50"),
        "ratio": 0.1,
        "ringed": True,
        "seen": datetime.date(1950, 5, 17),
        "fed": datetime.datetime(2024, 5, 17, 10, 30, 0, 123456),
        "tag": uuid.UUID(int=7),
        "more": '{"a": 1}',
        "photo": b"\x00\xff",
        "names": ['a,"b"\n', None],
        "eggs": [1, 2],
        "mood": "shy",
        "nap": 49 * 3600,
        "nest": "POINT(1 2)",
        "geom": "POINT Z (500000 6600000 5)",
    }
    assert empty == dict.fromkeys(full)


def test_tables_views_and_geography_in_many_batches(sanitized, postgis):
    postgis.execute("""
        CREATE TABLE ducks AS
            SELECT n, ST_Point(n / 1024.0, 60, 4326)::geometry(Point, 4326) AS geom
            FROM generate_series(1, 9000) n;
        CREATE VIEW round AS SELECT n, geom::geography AS place FROM ducks;
        CREATE VIEW mixed AS
            SELECT n, ST_Transform(geom, CASE n WHEN 1 THEN 4326 ELSE 3857 END) FROM ducks""")
    assert column(read(sanitized, {"uri": postgis.url, "layer": "public.ducks"})[0], "n") == list(
        range(1, 9001)
    )
    for layer in ("ducks", "round", "mixed"):
        rows, _ = read(
            sanitized, {"uri": postgis.url, "layer": layer, "bbox": [0.9999, 59, 2.0001, 61]}
        )
        assert column(rows, "n") == list(range(1024, 2049)), layer


def test_an_error_in_mid_stream_is_not_the_end(sanitized, postgis):
    postgis.execute("CREATE VIEW v AS SELECT 1 / (5000 - n) AS n FROM generate_series(1, 9000) n")
    assert "division by zero" in sanitized.fail(config({"uri": postgis.url, "layer": "v"}))


def test_errors_say_what_is_there_but_not_the_password(project, postgis):
    postgis.execute("CREATE TABLE ducks (n int)")
    words = (
        f"host=127.0.0.1 port={postgis.port} user=duck password = '{postgis.password}' dbname=none"
    )
    for source, said in [
        ({"uri": postgis.url, "layer": "duks"}, "did you mean 'ducks'"),
        ({"uri": postgis.url}, "there are ducks"),
        (
            {"uri": postgis.url.replace("quack", "quack2"), "layer": "ducks"},
            "authentication failed",
        ),
        ({"uri": postgis.url.replace("quack", "quack%"), "layer": "ducks"}, "not a connection"),
        ({"uri": words, "format": "postgres", "layer": "ducks"}, '"none" does not exist'),
    ]:
        error = project.fail(config(source))
        assert said in error and "s3cret" not in error, error
