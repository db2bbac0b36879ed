"""Downloads and paged services, on loopback."""

import json
import os
import subprocess
import sys
import time
import urllib.error
import urllib.request

import pytest
from loopback import AT_ONCE
from postgis import free_port
from reading import column, config, read
from support import ROOT

FIXTURES = ROOT / "tests/conformance/fixtures"
NUMBERS = list(range(1, 24))
POINTS = [f"POINT ({n} 60)" for n in NUMBERS]
CAP = 5


def feature(n):
    # Only the last row shows that the codes are text.
    properties = {"n": n, "code": "x" if n == NUMBERS[-1] else n}
    geometry = {"type": "Point", "coordinates": [n, 60]}
    return {"type": "Feature", "id": n, "properties": properties, "geometry": geometry}


def fixtures(request):
    path = FIXTURES / request.path.lstrip("/")
    return path.read_bytes() if path.is_file() else (404, "<h1>No such duck</h1>")


def failing(answer, when, failure):
    """`answer`, but the requests whose number passes `when` get `failure`."""
    count = iter(range(10_000))
    return lambda request: failure if when(next(count)) else answer(request)


@pytest.mark.parametrize(
    "name", ["ducks.gpkg", "ducks.zip", "ducks.shp", "ducks.xlsx", "shape_column.parquet"]
)
def test_a_file_is_downloaded_once_per_run(sanitized, serve, name):
    server = serve(fixtures)
    rows, _ = read(sanitized, {"uri": [f"{server.url}/{name}?v=1"] * 2})
    assert column(rows, "name") == ["Ada", "Bjørn"] * 2
    assert column(map(vars, server.requests), "path").count(f"/{name}") == 1


def test_downloads_are_reused_on_request(project, serve):
    server = serve(fixtures)
    source, env = {"uri": f"{server.url}/ducks.shp"}, {"TMPDIR": project.folder}
    counts = []
    for arguments in (["--reuse-downloads"], ["--reuse-downloads"], []):
        assert len(read(project, source, *arguments, env=env)[0]) == 2
        counts.append(len(server.requests))
    assert counts == [5, 5, 10]


def test_a_broken_download_starts_again(sanitized, serve):
    server = serve(
        failing(
            lambda _: "name\nAda\n",
            lambda n: n == 0,
            (200, "name\nBo\n" * 9, {"Content-Length": 999}),
        )
    )
    assert read(sanitized, {"uri": f"{server.url}/export", "format": "csv"})[0] == [{"name": "Ada"}]


def test_headers_stay_with_their_host_and_out_of_errors(sanitized, serve):
    other = serve(lambda _: (403, "<p>The key sesame-42 has expired</p>"))
    first = serve(lambda _: (302, "", {"Location": f"{other.url}/t.csv"}))
    source = {"uri": f"{first.url}/t.csv?k=${{env:KEY}}", "headers": {"X-Key": "${env:KEY}"}}
    error = sanitized.fail(config(source), env={"KEY": "sesame-42"})
    assert first.requests[0].headers["X-Key"] == first.requests[0].query["k"] == "sesame-42"
    assert "X-Key" not in other.requests[0].headers
    assert "403" in error and "has expired" in error and "sesame" not in error


def test_a_redirect_cannot_lead_to_a_local_file(project, serve):
    own = project.write("own.csv", "name\nAda\n")
    server = serve(lambda _: (302, "", {"Location": own.as_uri()}))
    assert "only http and https" in project.fail(config({"uri": f"{server.url}/t.csv"}))


def arcgis(request, numbers=NUMBERS, counts=True, hidden=()):
    """Like the real one, it takes a page's rows before it filters some of them out."""
    query = request.query
    numbers = [] if query["where"] == "n < 0" else numbers
    if "returnCountOnly" in query:
        return {"count": len(set(numbers) - set(hidden))} if counts else {"error": {"code": 400}}
    start = int(query["resultOffset"])
    end = start + min(CAP, int(query["resultRecordCount"]))
    page = {
        "type": "FeatureCollection",
        "features": [feature(n) for n in numbers[start:end] if n not in hidden],
    }
    return page | ({"properties": {"exceededTransferLimit": True}} if end < len(numbers) else {})


def wfs(request, counts=True, pages=True, schema=None):
    query = request.query
    if query["REQUEST"] == "DescribeFeatureType":
        return schema or (404, "")
    start = int(query.get("STARTINDEX", 0)) if pages else 0
    numbers = [] if query.get("RESULTTYPE") == "hits" else NUMBERS[start : start + CAP]
    members = "".join(
        f'<wfs:member><p:ducks gml:id="ducks.{n}"><p:shape>'
        '<gml:Point srsName="urn:ogc:def:crs:EPSG::4326">'
        f"<gml:pos>60 {n}</gml:pos></gml:Point></p:shape>"
        f"<p:n>{n}</p:n><p:name>Bjørn &amp; co</p:name></p:ducks></wfs:member>"
        for n in numbers
    )
    return (
        '<?xml version="1.0" encoding="ISO-8859-1"?>'
        '<wfs:FeatureCollection xmlns:p="http://example.org/park" '
        'xmlns:wfs="http://www.opengis.net/wfs/2.0" xmlns:gml="http://www.opengis.net/gml/3.2" '
        f'numberMatched="{len(NUMBERS) if counts else "unknown"}" '
        f'numberReturned="{len(numbers)}">{members}</wfs:FeatureCollection>'
    ).encode("latin-1")


def oapif(request):
    start = int(request.query.get("from", 0))
    more = [{"rel": "next", "href": f"items?from={start + CAP}"}] * (start + CAP < len(NUMBERS))
    features = [feature(n) for n in NUMBERS[start : start + CAP]]
    return {
        "type": "FeatureCollection",
        "features": features,
        "links": more,
        "numberMatched": len(NUMBERS),
    }


EMPTY_GEOJSON = {"type": "FeatureCollection", "features": []}
SERVICES = {
    "arcgis_rest": (arcgis, "/FeatureServer", "0"),
    "wfs": (wfs, "/ows?map=park&request=GetCapabilities", "p:ducks"),
    "oapif": (oapif, "/api", "ducks"),
}
# What each sends for the third request, in place of a page: nothing, with a promise of more.
EMPTY_PAGES = {
    "arcgis_rest": EMPTY_GEOJSON | {"exceededTransferLimit": True},
    "wfs": '<FeatureCollection numberMatched="23" numberReturned="0"/>',
    "oapif": EMPTY_GEOJSON | {"links": [{"rel": "next", "href": "items?from=10"}]},
}
REFUSALS = {
    "arcgis_rest": {"error": {"code": 400, "message": "The pond is frozen"}},
    "wfs": "<ows:ExceptionReport><ows:Text>The pond is frozen</ows:Text></ows:ExceptionReport>",
    "oapif": {"code": "NoApplicableCode", "description": "The pond is frozen"},
}


def source_at(server, kind, **keys):
    _, path, layer = SERVICES[kind]
    return {"format": kind, "uri": server.url + path, "layer": layer} | keys


@pytest.mark.parametrize("trouble", ["none", "fails once", "empty page"])
@pytest.mark.parametrize("kind", SERVICES)
def test_every_page_is_read_whatever_the_cap(sanitized, serve, kind, trouble):
    failure = EMPTY_PAGES[kind] if trouble == "empty page" else (503, "busy", AT_ONCE)
    server = serve(failing(SERVICES[kind][0], lambda n: n == 2 and trouble != "none", failure))
    rows, _ = read(sanitized, source_at(server, kind, headers={"X-Key": "k"}), "--strict")
    assert (column(rows, "n"), column(rows, "geom")) == (NUMBERS, POINTS)
    assert rows[0].get("name", "Bjørn & co") == "Bjørn & co" and rows[0].get("code", "1") == "1"
    assert all(request.headers["X-Key"] == "k" for request in server.requests)


@pytest.mark.parametrize("status", [200, 500])
@pytest.mark.parametrize("kind", SERVICES)
def test_a_failure_for_good_quotes_the_server(sanitized, serve, kind, status):
    server = serve(failing(SERVICES[kind][0], lambda n: n >= 2, (status, REFUSALS[kind], AT_ONCE)))
    assert "The pond is frozen" in sanitized.fail(config(source_at(server, kind)))
    assert len(server.requests) == (3 if status == 200 else 5)
    assert not (sanitized / "out.parquet").exists()


@pytest.mark.parametrize("kind", SERVICES)
def test_fewer_features_than_the_server_counts(project, serve, kind):
    end = EMPTY_PAGES["wfs"] if kind == "wfs" else EMPTY_GEOJSON
    server = serve(failing(SERVICES[kind][0], lambda n: n >= 3, end))
    assert "counts 23 features, but gave" in project.fail(config(source_at(server, kind)))


@pytest.mark.parametrize("kind", ["arcgis_rest", "wfs"])
def test_a_server_that_does_not_count(project, serve, kind):
    server = serve(lambda request: SERVICES[kind][0](request, counts=False))
    assert column(read(project, source_at(server, kind), "--strict")[0], "n") == NUMBERS


@pytest.mark.parametrize("counts", [True, False])
def test_arcgis_pages_that_a_filter_has_thinned(project, serve, counts):
    hidden = [2, *range(6, 18)]
    server = serve(lambda request: arcgis(request, counts=counts, hidden=hidden))
    rows, _ = read(project, source_at(server, "arcgis_rest"))
    assert column(rows, "n") == [n for n in NUMBERS if n not in hidden]


@pytest.mark.parametrize("refuses", [True, False])
def test_an_arcgis_layer_that_cannot_be_paged(sanitized, serve, refuses):
    def answer(request):
        query = request.query
        if "returnIdsOnly" in query:
            return {"objectIdFieldName": "n", "objectIds": NUMBERS[::-1]}
        if "objectIds" in query:
            ids = query["objectIds"].split(",")
            return EMPTY_GEOJSON | {"features": [feature(int(n)) for n in ids[:CAP]]}
        query["resultOffset"] = 0
        refusal = {"error": {"code": 400, "message": "Pagination is not supported."}}
        return refusal if refuses else arcgis(request)

    assert column(read(sanitized, source_at(serve(answer), "arcgis_rest"))[0], "n") == NUMBERS


def test_arcgis_keeps_its_columns_when_where_finds_nothing(project, serve):
    source = source_at(serve(arcgis), "arcgis_rest", where="n < 0")
    assert read(project, source, mapping=[{"to": "n", "from": "n"}])[0] == []


def test_a_wfs_that_cannot_page_is_not_taken_for_whole(project, serve):
    server = serve(lambda request: wfs(request, pages=False))
    assert "same page" in project.fail(config(source_at(server, "wfs")))


def test_a_wfs_link_that_is_no_address_is_not_taken_for_the_end(project, serve):
    def answer(request):
        page = wfs(request, counts=False, pages=False)
        if isinstance(page, tuple):
            return page
        return page.replace(b"numberReturned", b'next="//[" numberReturned')

    assert "//[" in project.fail(config(source_at(serve(answer), "wfs")))


def test_wfs_asks_with_latitude_first_and_uses_the_schema(sanitized, serve):
    schema = """<schema xmlns="http://www.w3.org/2001/XMLSchema" xmlns:p="http://example.org/park"
        xmlns:gml="http://www.opengis.net/gml/3.2" targetNamespace="http://example.org/park">
      <complexType name="ducksType"><complexContent>
      <extension base="gml:AbstractFeatureType"><sequence>
        <element name="shape" type="gml:PointPropertyType"/><element name="n" type="string"/>
        <element name="name" type="string"/><element name="never" type="int" minOccurs="0"/>
      </sequence></extension></complexContent></complexType>
      <element name="ducks" type="p:ducksType" substitutionGroup="gml:AbstractFeature"/></schema>"""
    server = serve(lambda request: wfs(request, schema=schema))
    rows, _ = read(sanitized, source_at(server, "wfs", bbox=[2, 59, 3, 61]))
    assert [(r["n"], r["never"], r["geom"]) for r in rows] == [
        ("2", None, POINTS[1]),
        ("3", None, POINTS[2]),
    ]
    asked = server.requests[-2].query
    assert asked["BBOX"] == "59,2,61,3,urn:ogc:def:crs:EPSG::4326"
    assert asked["map"] == "park" and "request" not in asked


def test_check_asks_for_one_page(project, serve):
    server = serve(oapif)
    project.write("config.yaml", config(source_at(server, "oapif")))
    project.call("check", "config.yaml")
    assert len(server.requests) == 1


@pytest.fixture
def pygeoapi(project):
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    about = {"title": "Ducks", "description": "Ducks", "keywords": ["ducks"]}
    data = project.write(
        "ducks.geojson", json.dumps(EMPTY_GEOJSON | {"features": [feature(n) for n in NUMBERS]})
    )
    collection = about | {
        "type": "collection",
        "extents": {"spatial": {"bbox": [0, 50, 30, 70]}},
        "providers": [{"type": "feature", "name": "GeoJSON", "data": str(data), "id_field": "id"}],
    }
    settings = {
        "server": {
            "bind": {"host": "127.0.0.1", "port": port},
            "url": url,
            "language": "en",
            "encoding": "utf-8",
            "limits": {"default_items": CAP, "max_items": CAP},
        },
        "logging": {"level": "ERROR"},
        "metadata": {"identification": about},
        "resources": {"ducks": collection},
    }
    variables = {
        "PYGEOAPI_CONFIG": project.write("pygeoapi.yml", settings),
        "PYGEOAPI_OPENAPI": project.write("openapi.yml", {"openapi": "3.0.2"}),
    }
    command = [
        sys.executable,
        "-m",
        "flask",
        "--app",
        "pygeoapi.flask_app:APP",
        "run",
        f"--port={port}",
    ]
    with subprocess.Popen(command, env=os.environ | variables) as process:
        try:
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            while process.poll() is None:
                try:
                    direct.open(f"{url}/collections/ducks/items").close()
                    break
                except urllib.error.URLError as error:
                    assert isinstance(error.reason, ConnectionError), error
                    time.sleep(0.1)
            yield url
        finally:
            process.kill()


def test_pygeoapi(project, pygeoapi):
    source = {"format": "oapif", "uri": pygeoapi, "layer": "ducks"}
    assert column(read(project, source)[0], "geom") == POINTS
    rows, _ = read(project, {"uri": f"{pygeoapi}/collections/ducks", "bbox": [2.5, 59, 9.5, 61]})
    assert column(rows, "n") == NUMBERS[2:9]
    assert (
        read(project, source | {"bbox": [0, 0, 1, 1]}, mapping=[{"to": "n", "from": "n"}])[0] == []
    )
    assert "Collection not found" in project.fail(config(source | {"layer": "geese"}))
    assert "there are ducks" in project.fail(config(source | {"layer": None}))
