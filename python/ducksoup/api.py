"""The calls of the package."""

import json
import logging
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .program import PathLike, Value, call, flags, outcome
from .reports import CheckResult, Report

if TYPE_CHECKING:
    import distributed
    import pandas

Config = PathLike | Mapping[str, Any]
log = logging.getLogger("ducksoup")


@contextmanager
def _workspace(config: Config, parent: str | None = None) -> Iterator[tuple[Path, str]]:
    """A temporary folder, and the config as a file."""
    with tempfile.TemporaryDirectory(
        prefix=".ducksoup-", dir=parent, ignore_cleanup_errors=True
    ) as name:
        if isinstance(config, Mapping):
            path = Path(name, "config.yaml")
            path.write_text(json.dumps(config, indent=2, ensure_ascii=False, default=str), "utf-8")
            config = path
        yield Path(name), os.fspath(config)


def _folder(cwd: PathLike | None) -> str:
    return os.path.abspath(cwd or ".")


def run(
    config: Config,
    params: Mapping[str, Value] | None = None,
    *,
    cwd: PathLike | None = None,
    pipelines: Sequence[str] = (),
    output: PathLike | None = None,
    strict: bool = False,
    history: bool = True,
    threads: int | None = None,
    memory_limit: str | int | None = None,
    temp_dir: PathLike | None = None,
    client: "distributed.Client | None" = None,
    partitions: int | None = None,
    work_dir: PathLike | None = None,
) -> Report:
    """Runs a config, given as a file or as the mapping that its YAML stands for.

    Every relative path starts at `cwd`. A failure raises Error, and leaves the output as it was.
    With a Dask `client` the work is done there, in `partitions` tasks at a time, which exchange
    files under `work_dir` (by default `cwd`). The other arguments are the program's flags.
    """
    folder = _folder(cwd)
    names = [pipelines] if isinstance(pipelines, str) else list(pipelines)
    shared = flags(set=params, pipeline=names, output=output, temp_dir=temp_dir)
    shared += flags(threads=threads, memory_limit=memory_limit)
    parent = None if client is None else os.path.join(folder, work_dir or ".")
    if parent:
        os.makedirs(parent, exist_ok=True)
    with _workspace(config, parent) as (space, file):
        if client is not None:
            from .cluster import run_tasks

            shared += flags(work=space / "work")
            run_tasks(client, [*shared, "--", file], folder, partitions)
        path = space / "report.json"
        own = flags(report=path, quiet=True, strict=strict, no_history=not history)
        done = call(["run", *own, *shared, "--", file], folder)
        report: Report = outcome(done, path.read_text("utf-8") if path.exists() else "")
    for line in report["log"]:
        log.info("%s", line)
    return report


def check(
    config: Config,
    params: Mapping[str, Value] | None = None,
    *,
    cwd: PathLike | None = None,
    offline: bool = False,
) -> CheckResult:
    """Plans a config and gives each stage's columns. Raises Error with all the faults it finds."""
    with _workspace(config) as (_, file):
        done = call(
            ["check", *flags(json=True, set=params, offline=offline), "--", file], _folder(cwd)
        )
    result: CheckResult = outcome(done, done.stdout)
    return result


def preview(
    config: Config,
    params: Mapping[str, Value] | None = None,
    *,
    cwd: PathLike | None = None,
    pipeline: str | None = None,
    step: int | None = None,
    source: str | None = None,
    layer: str | None = None,
    limit: int = 1000,
) -> "pandas.DataFrame":
    """The first rows after a step (0 is the base), of a source, or of a layer or rejects layer.

    By default it is the first layer. Rows with geometry are a GeoDataFrame.
    """
    from .frames import to_frame

    chosen = flags(pipeline=pipeline, step=step, source=source, layer=layer, limit=limit)
    with _workspace(config) as (_, file):
        done = call(["preview", *flags(json=True, set=params), *chosen, "--", file], _folder(cwd))
    return to_frame(outcome(done, done.stdout))
