"""An output is the old one or the new one, whole, whatever happens to the run."""

import os
import resource
import shutil
import signal
import sqlite3
import time

import pyarrow.parquet as pq
import pytest
from outputs import check_geopackage, config_of, files, layers, query, read

POINT = "POINT (1 2)"
RUN = ("run", "config.yaml", "--no-history")
FORMATS = ["gpkg", "parquet", "geojson", "fgb", "gdb", "shp", "shp.zip", "csv", "xlsx"]


def contents(folder):
    """The bytes of all that is not hidden."""
    paths = {name: folder / name for name in files(folder) if not name.startswith(".")}
    return {name: path.is_file() and path.read_bytes() for name, path in paths.items()}


def start_writing(project, config, staging):
    """A run that has begun to write, and is then stopped until it gets SIGCONT."""
    project.write("config.yaml", config)
    process = project.start(*RUN)
    while not (project / staging / "1").exists():
        assert process.poll() is None, process.communicate()
        time.sleep(0.001)
    process.send_signal(signal.SIGSTOP)
    return process


def slow(project, output):
    return config_of(project, output, rows=400000, v="sha256(repeat(i::VARCHAR, 20))")


def versions(project, output):
    if output.endswith(".gpkg"):
        assert query(project / output, "PRAGMA integrity_check") == [("ok",)]
        sql = "SELECT min(v), count(*) FROM {}"
        return {
            name: query(project / output, sql.format(name))[0] for name in layers(project / output)
        }
    tables = {path.stem: pq.read_table(path) for path in (project / "out").glob("*.parquet")}
    return {name: (table["v"][0].as_py(), len(table)) for name, table in tables.items()}


@pytest.mark.parametrize(
    ("output", "overwrite"), [("out.gpkg", True), ("out.gpkg", False), ("out.parquet", True)]
)
def test_a_killed_run_leaves_the_old_output_or_the_new(project, output, overwrite):
    rows = 60000
    config = config_of(project, output, [POINT] * rows, v="1", i="i")
    config["layers"] = [{"layer": "a"}, {"layer": "b"}]
    project.run(config)
    old, saved = versions(project, output), contents(project.folder)
    names = ["a", "c"] if overwrite else ["c", "d"]
    config |= {"overwrite": overwrite, "layers": [{"layer": name} for name in names]}
    config["mapping"][0]["expr"] = "2"
    new = ({} if overwrite else old) | dict.fromkeys(names, (2, rows))

    def attempt(delay):
        """Kills it that long after it has taken the output. Gives how long it lived."""
        shutil.rmtree(project / "out", ignore_errors=True)
        for name, data in saved.items():
            if data:
                project.write(name, data)
        with project.start(*RUN) as process:
            while process.poll() is None and not any(
                f"process {process.pid} " in text for text in owners()
            ):
                time.sleep(0.0005)
            start = time.monotonic()
            while process.poll() is None and time.monotonic() < start + delay:
                time.sleep(0.0005)
            process.kill()
        return time.monotonic() - start

    def owners():
        try:
            return [path.read_text() for path in project.folder.glob(".*.ducksoup/lock")]
        except FileNotFoundError:
            return []

    project.write("config.yaml", config)
    duration, seen = attempt(300), []
    for step in range(16):
        attempt(duration * step / 14)
        seen.append(versions(project, output))
        assert seen[-1] in (old, new)
    assert old in seen
    attempt(300)
    assert versions(project, output) == new
    assert [name for name in files(project.folder) if name.startswith(".")] == []


@pytest.mark.parametrize("extension", FORMATS)
def test_a_file_size_limit_is_an_error_that_changes_nothing(project, extension):
    output = f"out.{extension}"
    project.run(config_of(project, output, [POINT]))
    before = contents(project.folder)
    config = config_of(project, output, [POINT] * 5000, v="sha256(i::VARCHAR)")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100000, 100000))

    message = project.fail(config, preexec_fn=limit)
    assert f"cannot write '{output}': File too large" in message
    assert contents(project.folder) == before
    assert files(project.folder) == sorted(before)


@pytest.mark.parametrize("extension", FORMATS)
def test_a_failure_in_the_last_layer_publishes_no_destination(sanitized, extension):
    config = config_of(sanitized, f"new/deep/out.{extension}", [POINT] * 3000)
    config["layers"] = [
        {"layer": "a", "output": "other/first.csv"},
        {"layer": "b"},
        {"layer": "c", "mapping": [{"to": "v", "expr": "if(i = 2999, error('quack'), i)"}]},
    ]
    assert "quack" in sanitized.fail(config)
    assert files(sanitized.folder) == []


def test_a_second_run_is_refused_and_names_the_first(project):
    config = slow(project, "out.gpkg")
    with start_writing(project, config, ".out.gpkg.ducksoup") as first:
        project.write("second.yaml", config | {"output": "./missing/../out.gpkg"})
        try:
            message = project.call("run", "second.yaml", "--no-history", status=1).stderr
        finally:
            first.send_signal(signal.SIGCONT)
        assert first.wait() == 0
    assert f"being written by another run: 'config.yaml', process {first.pid} " in message
    assert query(project / "out.gpkg", "SELECT count(*) FROM out") == [(400000,)]
    assert files(project.folder) == ["out.gpkg", "second.yaml"]


def test_an_interrupted_run_clears_up(project):
    project.write("out.parquet", "old")
    with start_writing(project, slow(project, "out.parquet"), ".out.parquet.ducksoup") as process:
        process.send_signal(signal.SIGINT)
        process.send_signal(signal.SIGCONT)
        assert process.wait() == 130
    assert contents(project.folder) == {"out.parquet": b"old"}
    assert files(project.folder) == ["out.parquet"]


@pytest.mark.parametrize("still_open", [False, True])
@pytest.mark.parametrize("overwrite", [True, False])
def test_an_editor_s_log_cannot_damage_the_new_file(project, overwrite, still_open):
    project.run(config_of(project, "out.gpkg", v=["old"] * 500))
    editor = sqlite3.connect(project / "out.gpkg")
    editor.executescript("PRAGMA journal_mode = WAL; UPDATE out SET v = 'edited'")
    if not still_open:
        left = contents(project.folder)
        editor.close()
        for name, data in left.items():
            project.write(name, data)
    assert files(project.folder) == ["out.gpkg", "out.gpkg-shm", "out.gpkg-wal"]
    project.run(
        config_of(project, "out.gpkg", [POINT], layer={"layer": "new", "overwrite": overwrite})
    )
    assert files(project.folder) == ["out.gpkg"]
    editor.close()
    check_geopackage(project / "out.gpkg")
    assert list(layers(project / "out.gpkg")) == ["new"] + ["out"] * (not overwrite)
    assert overwrite or set(read(project / "out.gpkg", "out")["v"]) == {"edited"}


@pytest.mark.parametrize("output", ["out.gpkg", "out.parquet", "out.shp", "out.gdb"])
def test_a_config_may_read_what_it_replaces(project, output):
    project.run(config_of(project, output, [POINT] * 5000))
    again = {"sources": [{"id": "out", "uri": output}], "output": output}
    project.run(again | {"mapping": [{"to": "i", "expr": "i + 1"}]})
    found = (
        pq.read_table(project / output).to_pydict()
        if "parquet" in output
        else read(project / output)
    )
    assert found["i"] == list(range(1, 5001))


@pytest.mark.parametrize("other", ["notes.txt", "archive/old.parquet"])
@pytest.mark.parametrize("overwrite", [True, False])
def test_a_folder_keeps_what_is_not_its_own(sanitized, overwrite, other):
    for name in ("a.parquet", "stale.parquet", other):
        sanitized.write(f"out/{name}", "old")
    config = config_of(sanitized, "out.parquet") | {"overwrite": overwrite}
    done = sanitized.run(config | {"layers": [{"layer": "a"}, {"layer": "b"}]})
    assert done.stdout.endswith("Wrote out\n")
    found = {name: data[:3] for name, data in contents(sanitized / "out").items() if data}
    kept = {other: b"old"} | ({} if overwrite else {"stale.parquet": b"old"})
    assert found == {"a.parquet": b"PAR", "b.parquet": b"PAR"} | kept


def test_a_folder_keeps_the_files_that_the_run_reads(project):
    project.write("ducks/raw.csv", "name\nAda\n")
    config = {"sources": [{"id": "raw", "uri": "ducks/raw.csv"}], "output": "ducks.csv"}
    project.run(config | {"layers": [{"layer": "a"}, {"layer": "b"}]})
    assert files(project / "ducks") == ["a.csv", "b.csv", "raw.csv"]


def test_outputs_may_share_a_folder(project):
    config = config_of(project, "out.csv")
    config["layers"] = [
        {"layer": "first", "output": "out/extra.csv"},
        {"layer": "a"},
        {"layer": "b"},
    ]
    config["layers"] += [{"layer": name, "output": "out.parquet"} for name in "ab"]
    for _ in range(2):
        project.run(config)
        assert files(project / "out") == ["a.csv", "a.parquet", "b.csv", "b.parquet", "extra.csv"]
    config["layers"][0]["output"] = "out/a.csv"
    assert "would both be written as 'out/a.csv'" in project.fail(config)


def test_a_link_and_the_permissions_stay(project):
    project.write("store/real.gpkg", "old").chmod(0o640)
    (project / "out.gpkg").symlink_to("store/real.gpkg")
    project.run(config_of(project, "out.gpkg"))
    assert (project / "out.gpkg").is_symlink()
    assert read(project / "store/real.gpkg") == {"i": [0]}
    assert os.stat(project / "store/real.gpkg").st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    ("existing", "output", "overwrite", "words"),
    [
        ("out.gpkg/inner", "out.gpkg", True, "something that is not a file has that name"),
        ("out.gdb", "out.gdb", True, "something that is not a folder has that name"),
        ("out", "out/a.csv", True, "cannot write 'out/a.csv': Not a directory"),
        ("out.csv", "out.csv", False, "'out.csv' exists, and 'overwrite' is false"),
        ("out.gpkg", "out.gpkg", False, "cannot add layers to 'out.gpkg'"),
    ],
)
def test_check_sees_what_is_in_the_way(project, existing, output, overwrite, words):
    project.write(existing, "precious" * 100)
    before = contents(project.folder)
    assert words in project.fail(config_of(project, output) | {"overwrite": overwrite})
    assert words in project.call("check", "config.yaml", status=1).stderr
    assert contents(project.folder) == before


def test_split_by_makes_a_file_per_value_within_the_folder(sanitized):
    values = ["north", "../../up", "..", None, "", "/root", "north"]
    config = config_of(sanitized, "out/{area}/data.gpkg", [POINT] * 7, area=values, i="i")
    config["layers"] = [{"layer": name, "split_by": ["area"]} for name in ("a", "b")]
    sanitized.run(config)
    folders = {"north": [0, 6], "___.._up": [1], "__": [2], "NULL": [3], "_": [4], "_root": [5]}
    assert len(files(sanitized.folder)) == 1 + 2 * len(folders)
    for folder, rows in folders.items():
        assert [read(sanitized / "out" / folder / "data.gpkg", n)["i"] for n in "ab"] == [rows] * 2


def test_split_by_needs_few_open_files_for_many_values(project):
    config = config_of(project, "out/{n}.gpkg", n=[n % 150 for n in range(6000)], i="i")
    config["layers"][0]["split_by"] = ["n"]
    project.run(config, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)))
    assert len(files(project / "out")) == 150
    assert read(project / "out/149.gpkg")["i"] == list(range(149, 6000, 150))


def test_split_by_in_the_layer_s_name_makes_a_folder_even_for_one_value(project):
    layer = {"layer": "ducks {pond}", "split_by": ["pond"]}
    project.run(config_of(project, "out.shp", [POINT], pond=["a"], layer=layer))
    project.run(config_of(project, "out.shp", [POINT], pond=["b"], layer=layer))
    assert files(project / "out") == [f"ducks b.{e}" for e in ("cpg", "dbf", "prj", "shp", "shx")]
