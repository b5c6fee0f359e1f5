"""What MLflow's own screens need to compare runs: saved views, a summary, keyed images and a table of errors."""

import json
import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from sentilab.metrics import METRICS
from sentilab.parts import PARTS
from sentilab.tracking import records
from sentilab.tracking.ranking import Candidate, ranks
from sentilab.tracking.records import RunRecord

VIEW = "mlflow.sharedViewState."
DESCRIPTION = "mlflow.note.content"
ERRORS_FILE = "errors.json"
_MARK = "[//]: # (sentilab rewrites what stands below this line)"
_BETWEEN = "\n\n---\n\n"
_MOST_CHARACTERS, _MOST_ROWS, _MOST_LEADERBOARDS = 19_000, 10, 8


def view(key: str, runs: Sequence[RunRecord], condition: str, varied: Sequence[str], now: int) -> str:
    """A saved view of the runs table, with the options that differ among these runs, and their scores."""
    run, order = runs[0], records.PLACE + key if records.PLACE + key in runs[0].tags else None
    values = {option: {each.params.get(option, "") for each in runs} for option in varied}
    scores = [f"{part}_{run.metric}" for part in PARTS if f"{part}_{run.metric}" in run.metrics]
    widths = {f"metrics.`{score}`": _width([score]) for score in scores}
    widths |= {f"params.`{option}`": _width([option, *own]) for option, own in values.items() if len(own) > 1}
    state = {
        "searchFilter": condition,
        "selectedColumns": list(widths),
        "columnOrder": list(widths),
        "columnWidths": widths,
        "orderByKey": f"tags.`{order}`" if order else f"metrics.`{run.select}_{run.metric}`",
        "orderByAsc": bool(order) or METRICS[run.metric].direction < 0,
    }
    return json.dumps({"name": key, "createdAt": now, "state": json.dumps(state)})


def view_page(experiment_id: str, view_key: str | None) -> str:
    """Left to itself the UI may open on its pages for language models."""
    return f"#/experiments/{experiment_id}/runs?workflowType=machine_learning" + (
        f"&viewStateShareKey={view_key}" if view_key else ""
    )


def summary(sweep: str, shown: Sequence[tuple[str, Sequence[Candidate]]], report: str | None) -> str:
    """A sweep's leaderboards in Markdown, each with the key of its view. The UI shows the first line unasked."""
    sections = []
    for view_key, leaderboard in shown[:_MOST_LEADERBOARDS]:
        first = leaderboard[0].runs[0]
        places = ranks(leaderboard, first.metric, first.select)
        keys = [key for part in PARTS if leaderboard[0].has(key := f"{part}_{first.metric}")]
        title = sweep if len(shown) == 1 else f"{sweep} on {first.tags[records.DATASET]}"
        page = f"#/experiments/{first.experiment_id}/runs"
        line = f"[Report]({page}/{report}/artifacts/report.html) · " if report else ""
        line += f"[{_plain(title)}]({view_page(first.experiment_id, view_key)})"
        if places[0]:
            ties = f", tied with {places.count('1=') - 1} more" if places[0] == "1=" else ""
            line += f" · winner: **{_plain(leaderboard[0].name)}**{ties}"
        seeds = f" (mean of {len(leaderboard[0].runs)} seeds)" * (len(leaderboard[0].runs) > 1)
        rows = [["rank", "run", *(key + seeds for key in keys)], ["---"] * (2 + len(keys))]
        for place, candidate in zip(places[:_MOST_ROWS], leaderboard, strict=False):
            link = f"[{_plain(candidate.name)}]({page}/{candidate.runs[0].id})"
            rows.append([place, link, *map(candidate.figure, keys)])
        more = f"\n\nand {len(leaderboard) - _MOST_ROWS} more" * (len(leaderboard) > _MOST_ROWS)
        sections.append(f"{line}\n\n" + "\n".join(f"| {' | '.join(row)} |" for row in rows) + more)
    return "\n\n".join(sections)


def description(present: str, sweep: str, text: str) -> str:
    """The experiment's description with a sweep's summary first. The user's words stay, and the oldest sweeps go."""
    own, _, written = present.partition(_MARK)
    earlier = [each for each in written.strip().split(_BETWEEN) if each and f"Key={sweep}" not in each]
    start, sections = f"{own.strip()}\n\n{_MARK}\n\n".lstrip(), [text, *earlier]
    while len(start + _BETWEEN.join(sections)) > _MOST_CHARACTERS and sections:
        sections.pop()
    return start + _BETWEEN.join(sections) if sections else present


def present_files(folder: Path, now: int) -> dict[str, str]:
    """Give a run's figures the names that `log_image(key=...)` would, so that the chart view sets them side by side.

    Returns the tags that point the UI to them and to the table of errors.
    """
    tags = {}
    for figure in folder.glob("*.png"):
        (folder / "images").mkdir(exist_ok=True)
        # The slash, written as ~, makes a section of charts, which comes before the metrics'.
        for ending in (".png", "+compressed.png"):
            link_or_copy(figure, folder / "images" / f"figures~{figure.stem}+step+0+timestamp+{now}+0{ending}")
        tags["mlflow.loggedImages"] = "True"
    if (folder / ERRORS_FILE).exists():
        tags["mlflow.loggedArtifacts"] = json.dumps([{"path": ERRORS_FILE, "type": "table"}])
    return tags


def link_or_copy(source: str | Path, destination: str | Path) -> None:
    """A second name takes no space, where the file system has such. MLflow does not follow symbolic links."""
    try:
        os.link(source, destination)
    except OSError:
        shutil.copyfile(source, destination)


def _width(texts: Sequence[str]) -> int:
    return 36 + 7 * min(max(map(len, texts)), 30)


def _plain(text: str) -> str:
    """Users' text stays text in Markdown."""
    return re.sub(r"[^\w ,.=-]|(?<![^\W_])_|_(?![^\W_])", lambda match: f"&#{ord(match[0])};", " ".join(text.split()))
