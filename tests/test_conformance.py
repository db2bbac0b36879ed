"""The cases in conformance/cases, through the real program."""

import argparse
import zlib

import check
import pytest
from support import PROGRAM, ROOT, SANITIZED

FOLDER = ROOT / "tests" / "conformance"
CASES = [(path, case) for path in sorted(FOLDER.glob("cases/*.yaml")) for case in check.load(path)]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("path", "case"), CASES, ids=[f"{p.stem}: {c['name']}" for p, c in CASES])
def test_case(path, case):
    # The sanitized program starts several times slower, so it takes a fixed share of the cases.
    program = SANITIZED if zlib.crc32(case["name"].encode()) % 3 == 0 else PROGRAM
    arguments = argparse.Namespace(program=program, reference=False, flag=[])
    assert check.run_case(case, FOLDER / "fixtures", arguments) == "", path.name
