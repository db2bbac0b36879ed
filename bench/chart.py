"""Draws the results that compare.py wrote with --json as SVG, on standard output."""

import json
import statistics
import sys
from pathlib import Path

LEFT, WIDTH, ROW, TOP = 120, 470, 27, 40
# They stand out on both white and black.
INK, SERIES = "#7d8590", {"ducksoup": "#2f81f7", "fastest rival": "#d9820b", "duck soup": "#9aa4b0"}


def seconds(by_name: dict[str, dict]) -> dict[str, float]:
    walls = {
        name: statistics.median(run["wall_s"] for run in result["runs"])
        for name, result in by_name.items()
        if result["status"] == "ok"
    }
    times = {"ducksoup": walls.pop("ducksoup"), "duck soup": walls.pop("reference")}
    return times | ({"fastest rival": min(walls.values())} if walls else {})


def text(x: float, y: float, words: str, more: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{more}>{words}</text>'


def bar(x: float, y: float, width: float, height: float, name: str) -> str:
    size = f'width="{width:.1f}" height="{height}"'
    return f'<rect x="{x:.0f}" y="{y:.0f}" {size} fill="{SERIES[name]}"/>'


def draw(results: dict[str, dict]) -> str:
    jobs = {job: seconds(r) for job, r in results.items() if r["reference"]["status"] == "ok"}
    scale = WIDTH / max(max(times.values()) for times in jobs.values())
    parts = [text(0, 16, "Seconds per job")]
    for place, name in enumerate(SERIES):
        parts += [bar(LEFT + 120 * place, 7, 10, 10, name), text(LEFT + 120 * place + 15, 16, name)]
    for number, job in enumerate(sorted(jobs, key=lambda job: -jobs[job]["duck soup"])):
        y, times = TOP + number * ROW, jobs[job]
        parts.append(text(LEFT - 8, y + 14, job, ' text-anchor="end"'))
        for place, name in enumerate(SERIES):
            parts += (
                [bar(LEFT, y + 7 * place, times[name] * scale, 6, name)] if name in times else []
            )
        words = f"{times['ducksoup']:.2f} s against {times['duck soup']:.1f} s"
        parts.append(text(LEFT + max(times.values()) * scale + 8, y + 14, words))
    size = f'width="{LEFT + WIDTH + 150}" height="{TOP + len(jobs) * ROW}"'
    style = f'font-family="sans-serif" font-size="12" fill="{INK}"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size} {style}>', *parts, "</svg>"])


if __name__ == "__main__":
    print(draw(json.loads(Path(sys.argv[1]).read_text())["results"]))
