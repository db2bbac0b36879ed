"""The C test programs in unit/ and fuzz/, under the sanitizers."""

import subprocess

import pytest
from support import ROOT, SANITIZED, clean_environment


@pytest.mark.parametrize("name", sorted(p.stem for p in (ROOT / "tests/unit").glob("test_*.c")))
def test_program(name):
    done = subprocess.run(
        [SANITIZED.parent / "unit" / name], capture_output=True, text=True, env=clean_environment()
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "\nok 1 " in done.stdout


@pytest.mark.parametrize("name", sorted(p.name for p in (ROOT / "tests/fuzz/cases").iterdir()))
def test_what_the_fuzzers_have_found(name):
    cases = sorted((ROOT / "tests/fuzz/cases" / name).iterdir())
    command = [SANITIZED.parent / f"fuzz/fuzz_{name}", *cases]
    done = subprocess.run(command, capture_output=True, text=True, env=clean_environment())
    assert (done.returncode, done.stdout) == (0, f"{len(cases)} replayed\n"), done.stderr
