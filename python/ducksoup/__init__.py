"""Run, check and preview ducksoup configs. The work is done by the `ducksoup` program."""

from .api import check, preview, run
from .errors import DataWarning, Error, ValidationError
from .reports import CheckResult, Layer, Problem, Report, Stage

__all__ = [
    "CheckResult",
    "DataWarning",
    "Error",
    "Layer",
    "Problem",
    "Report",
    "Stage",
    "ValidationError",
    "check",
    "preview",
    "run",
]
