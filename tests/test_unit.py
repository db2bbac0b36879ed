"""The C test programs in unit/, under the sanitizers."""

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
