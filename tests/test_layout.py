"""The shape of the source tree that docs/architecture.md describes."""

import re

from support import ROOT

# A folder may include itself and those in later rows.
LAYERS = [
    ["cli"],
    ["server"],
    ["engine"],
    ["steps", "sources", "sinks"],
    ["relation"],
    ["sql"],
    ["config"],
    ["net"],
    ["geom"],
    ["base"],
]
DEPTH = {folder: depth for depth, row in enumerate(LAYERS) for folder in row}
FILES = {path.relative_to(ROOT / "src"): path.read_text() for path in ROOT.glob("src/**/*.[ch]")}


def test_includes_point_down():
    upward = [
        f"{path} includes {other}"
        for path, text in FILES.items()
        for other in re.findall(r'^#include "(\w+)/', text, re.M)
        if other != path.parts[0] and DEPTH[other] <= DEPTH[path.parts[0]]
    ]
    assert len(FILES) > 100
    assert upward == []


def test_nothing_below_sql_knows_the_database():
    low = [path for path in FILES if DEPTH[path.parts[0]] > DEPTH["sql"]]
    assert [path for path in low if "duckdb.h" in FILES[path]] == []


def test_every_step_is_registered():
    defined = {
        name
        for text in FILES.values()
        for name in re.findall(r"^const StepType (\w+) =", text, re.M)
    }
    registry = (ROOT / "src/steps/registry.c").read_text()
    assert defined == {f"step_{name}" for name in re.findall(r"^ +X\((\w+)\)", registry, re.M)}
