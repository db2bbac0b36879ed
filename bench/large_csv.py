"""Times a large CSV to GeoParquet for ducksoup and ogr2ogr, and shows how memory follows size.

python3 large_csv.py --rivals RIVALS --ducksoup PATH [--megabytes 500]
"""

import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from compare import Checker, Run, differences, environment, table

CONFIG = """\
sources: [{id: result, uri: in.csv, x_field: lon, y_field: lat, crs: "EPSG:4326"}]
output: ducksoup.parquet
"""
# The same file as ours: text columns, ZSTD and a bbox covering.
OGR2OGR = (
    "-f Parquet gdal.parquet in.csv -a_srs EPSG:4326 -oo X_POSSIBLE_NAMES=lon "
    "-oo Y_POSSIBLE_NAMES=lat "
    "-oo KEEP_GEOM_COLUMNS=NO -lco COMPRESSION=ZSTD -lco GEOMETRY_NAME=geom"
)


def write_csv(path: Path, megabytes: float) -> None:
    pick = random.Random(1)
    words = ["".join(pick.choices("abcdefghijklmnoprstuvæøå", k=7)) for _ in range(5000)]
    with path.open("w", encoding="utf-8") as file:
        file.write("id,name,address,code,amount,opened,lon,lat\n")
        number = 0
        while file.tell() < megabytes * 1e6:
            for name, street, town in zip(
                *(pick.choices(words, k=1000) for _ in range(3)), strict=True
            ):
                number += 1
                file.write(
                    f'{number},{name},"{street} {number % 97}, {town}",{pick.randrange(2000):04},'
                    f"{pick.random() * 1e4:.2f},20{number % 25:02}-{number % 12 + 1:02}-17,"
                    f"{5 + pick.random() * 20:.7f},{58 + pick.random() * 12:.7f}\n"
                )


def run(contender: str, folder: Path, args: argparse.Namespace) -> Run:
    command = [args.ducksoup, "run", "job.yaml", "--no-history", "--quiet"]
    if contender == "gdal":
        command = [args.rivals / "conda/bin/ogr2ogr", *OGR2OGR.split()]
    (folder / f"{contender}.parquet").unlink(missing_ok=True)
    os.sync()
    start = time.perf_counter()
    child = subprocess.Popen(
        command, cwd=folder, env=environment(contender, args.rivals, str(folder))
    )
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode != 0:
        sys.exit(f"{contender} failed")
    return Run(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ducksoup", type=lambda text: Path(text).resolve(), required=True)
    parser.add_argument("--rivals", type=lambda text: Path(text).resolve(), required=True)
    parser.add_argument("--megabytes", type=float, default=500)
    parser.add_argument("--repeat", type=int, default=3)
    args = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "job.yaml").write_text(CONFIG)
        for megabytes in (args.megabytes / 10, args.megabytes):
            write_csv(folder / "in.csv", megabytes)
            runs: dict[str, list[Run]] = {"gdal": [], "ducksoup": []}
            for contender in list(runs) * args.repeat:
                runs[contender].append(run(contender, folder, args))
            walls = {key: statistics.median(r.wall_s for r in done) for key, done in runs.items()}
            for key, done in runs.items():
                cpu, peak = statistics.median(r.cpu_s for r in done), max(r.peak_mb for r in done)
                figures = (walls[key], cpu, peak, walls["gdal"] / walls[key])
                rows.append([f"{megabytes:g} MB, {key}", *(f"{value:.1f}" for value in figures)])
        checker = Checker(args, {})
        ours, theirs = (checker.read(folder / f"{name}.parquet") for name in ("ducksoup", "gdal"))
    if isinstance(ours, str) or isinstance(theirs, str):
        sys.exit(f"{ours}, {theirs}")
    fault = differences(ours, theirs, 1e-7)
    print(table("CSV to GeoParquet", ["Run", "Wall s", "CPU s", "Peak MB", "Times ogr2ogr"], rows))
    print(fault or "Both outputs have the same fingerprint.")
    return bool(fault)


if __name__ == "__main__":
    sys.exit(main())
