"""Measures ducksoup against itself: at two sizes, on heavy shapes, under a memory limit and on a
local Dask cluster, and against the time that its files alone take. See README.md."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from compare import HERE, TOLERANCE, WORKLOADS, Fingerprint, Run, differences, table

Row = list[str]
LIMITED = ["summarize", "overlay", "dissolve", "chain"]


def workload(name: str) -> Path:
    return HERE / "workloads" / f"{name}.yaml"


def time_once(command: list[str | Path], folder: Path) -> Run:
    shutil.rmtree(folder / "out", ignore_errors=True)
    os.sync()
    start = time.perf_counter()
    child = subprocess.Popen(command, cwd=folder)
    _, status, usage = os.wait4(child.pid, 0)
    wall = time.perf_counter() - start
    if returncode := os.waitstatus_to_exitcode(status):
        raise subprocess.CalledProcessError(returncode, command)
    child.returncode = 0
    return Run(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def measure(args: argparse.Namespace, config: Path, folder: Path, *flags: str) -> Run:
    """The run with the median time."""
    command = [args.ducksoup, "run", config, "--no-history", "--quiet", *flags]
    runs = sorted((time_once(command, folder) for _ in range(args.repeat)), key=lambda r: r.wall_s)
    return runs[len(runs) // 2]


def fingerprint(folder: Path) -> Fingerprint:
    """Read by another process, because a child's peak memory counts that of its parent."""
    (output,) = (folder / "out").iterdir()
    command = [sys.executable, str(HERE / "fingerprint.py")]
    result: Fingerprint = json.loads(
        subprocess.check_output(command, input=f"{output}\n", text=True)
    )
    return result


def floor(config: Path, folder: Path) -> float:
    """Seconds to read the inputs, and to write and sync as many bytes as the output has."""
    size = sum(path.stat().st_size for path in (folder / "out").iterdir())
    block = bytearray(os.urandom(1 << 20))
    os.sync()
    start = time.perf_counter()
    for name in re.findall(r"uri: ([\w.]+)", config.read_text()):
        with (folder / name).open("rb", buffering=0) as file:
            while file.readinto(block):
                pass
    with tempfile.TemporaryFile(dir=folder / "out", buffering=0) as file:
        for done in range(0, size, len(block)):
            file.write(memoryview(block)[: size - done])
        os.fsync(file.fileno())
    return time.perf_counter() - start


def growth(args: argparse.Namespace) -> Iterator[Row]:
    yield [
        "job",
        "seconds",
        "floor",
        "times the floor",
        "at scale 10",
        "growth",
        "CPU / wall there",
    ]
    for name in args.workloads:
        small = measure(args, workload(name), args.data)
        least = min(floor(workload(name), args.data) for _ in range(args.repeat))
        large = measure(args, workload(name), args.large)
        figures = [small.wall_s / least, large.wall_s, large.wall_s / small.wall_s]
        figures.append(large.cpu_s / large.wall_s)
        yield [name, f"{small.wall_s:.2f}", f"{least:.3f}", *(f"{value:.1f}" for value in figures)]


def make(args: argparse.Namespace, path: Path, query: str) -> dict[str, str]:
    """Writes the rows of a query, and gives the source that reads them."""
    (path.parent / "seed.csv").write_text("n\n1\n")
    config = {"output": path.name, "working_crs": "EPSG:25832"}
    config_path = path.with_suffix(".yaml")
    steps = [{"type": "sql", "query": query}]
    config_path.write_text(
        json.dumps(config | {"sources": [{"id": "seed", "uri": "seed.csv"}], "steps": steps})
    )
    subprocess.run(
        [args.ducksoup, "run", config_path, "--no-history", "-q"], cwd=path.parent, check=True
    )
    return {"id": path.stem, "uri": path.name}


def job(folder: Path, output: str, sources: list[dict[str, str]], step: dict[str, object]) -> Path:
    config = {"output": f"out/{output}", "sources": sources, "steps": [step]}
    (folder / "job.yaml").write_text(json.dumps(config))
    return folder / "job.yaml"


def points(count: int) -> str:
    x, y = (f"hash(range, {axis}) % 20000000 / 1000" for axis in (1, 2))
    return f"SELECT range AS id, ST_Point(490000 + {x}, 5690000 + {y}) AS geom FROM range({count})"


def blobs(count: int, vertices: int, radius: float) -> str:
    """Rough, lobed discs in a row."""
    angle = f"2 * pi() * (i % {vertices}) / {vertices}"
    roughness = f"hash(range, i % {vertices}) % 1000 / 200 / {vertices}"
    reach = f"{radius} * (0.9 + 0.08 * sin(7 * {angle}) + {roughness})"
    x = f"500000 + range * {2 * radius} + {reach} * cos({angle})"
    vertex = f"ST_Point({x}, 5700000 + {reach} * sin({angle}))"
    ring = f"ST_MakeLine([{vertex} FOR i IN range({vertices + 1})])"
    return f"SELECT range AS id, ST_MakePolygon({ring}) AS geom FROM range({count})"


def heavy(args: argparse.Namespace) -> Iterator[Row]:
    yield ["job", "seconds", "CPU / wall"]
    with tempfile.TemporaryDirectory(dir=args.data) as name:
        folder = Path(name)
        source = make(args, folder / "blobs.gpkg", blobs(2000, 5000, 500))
        jobs: dict[str, tuple[list[dict[str, str]], dict[str, object]]] = {
            "buffer 2,000 polygons of 5,000 vertices": ([source], {"type": "buffer", "distance": 2})
        }
        scattered = make(args, folder / "points.gpkg", points(100_000))
        for vertices in (500, 500_000):
            zone = make(args, folder / f"zone{vertices}.gpkg", blobs(1, vertices, 10_000))
            join: dict[str, object] = {
                "type": "spatial_join",
                "source": zone["id"],
                "fields": {"zone": "id"},
            }
            jobs[f"100,000 points in one polygon of {vertices:,} vertices"] = (
                [scattered, zone],
                join,
            )
        for title, (sources, step) in jobs.items():
            run = measure(args, job(folder, "result.gpkg", sources, step), folder)
            yield [title, f"{run.wall_s:.2f}", f"{run.cpu_s / run.wall_s:.1f}"]


def memory(args: argparse.Namespace) -> Iterator[Row]:
    yield ["job", "limit", "peak MB", "without a limit", "seconds", "without a limit", "ratio"]

    def row(title: str, limit: str, free: Run, held: Run) -> Row:
        peaks, times = (
            (held.peak_mb, free.peak_mb),
            (held.wall_s, free.wall_s, held.wall_s / free.wall_s),
        )
        return [title, limit, *(f"{p:.0f}" for p in peaks), *(f"{t:.1f}" for t in times)]

    with tempfile.TemporaryDirectory(dir=args.data) as name:
        source = make(args, Path(name, "points.parquet"), points(5_000_000))
        config = job(Path(name), "result.parquet", [source], {"type": "buffer", "distance": 10})
        free, held = (measure(args, config, Path(name), *f) for f in ([], ["--memory-limit=512MB"]))
        yield row("buffer 5 million points", "512MB", free, held)
    for name in LIMITED:
        free = measure(args, workload(name), args.large)
        expected = fingerprint(args.large)
        held = measure(args, workload(name), args.large, "--memory-limit=1GB")
        if faults := differences(fingerprint(args.large), expected, TOLERANCE):
            sys.exit(f"{name} differs under the limit: {faults}")
        yield row(f"{name} at scale 10", "1GB", free, held)


def cluster(args: argparse.Namespace) -> Iterator[Row]:
    import distributed

    sys.path.append(str(HERE.parent / "python"))
    import ducksoup

    yield ["job", "one process", "cluster", "ratio", "tasks"]
    env = {"DUCKSOUP": str(args.ducksoup), "PYTHONPATH": sys.path[-1]}
    os.environ.update(env)
    with distributed.Client(threads_per_worker=1, dashboard_address="127.0.0.1:0") as client:
        for name in ["tiny", *LIMITED]:
            alone = measure(args, workload(name), args.large).wall_s
            expected = fingerprint(args.large)
            start = time.perf_counter()
            report = ducksoup.run(workload(name), cwd=args.large, client=client, history=False)
            wall = time.perf_counter() - start
            if faults := differences(fingerprint(args.large), expected, TOLERANCE):
                sys.exit(f"{name} differs on the cluster: {faults}")
            tasks = report["log"][0].split()[0]
            yield [name, f"{alone:.1f}", f"{wall:.1f}", f"{wall / alone:.1f}", tasks]


PARTS: dict[str, Callable[[argparse.Namespace], Iterator[Row]]] = {
    part.__name__: part for part in (growth, heavy, memory, cluster)
}


def main() -> None:
    def path(text: str) -> Path:
        return Path(text).absolute()

    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--data", type=path, required=True, help="folder made by make_data.py at scale 1")
    add("--large", type=path, required=True, help="the same at scale 10")
    add("--ducksoup", type=path, required=True, help="the ducksoup executable")
    add("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    add("--workloads", nargs="+", choices=WORKLOADS, default=WORKLOADS, metavar="NAME")
    add("--repeat", type=int, default=3, help="runs of each; the median is shown (default 3)")
    args = parser.parse_args()
    for name in args.parts:
        header, *rows = PARTS[name](args)
        print(table(name.capitalize(), header, rows), flush=True)


if __name__ == "__main__":
    main()
