"""From an experiment's runs to the folder of its report. Reads nothing but the store."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import pyarrow as pa

from sentilab.artifacts.tables import write_table
from sentilab.config.study import Study, StudyReport
from sentilab.data.wording import counted
from sentilab.errors import SentilabError
from sentilab.metrics import METRICS
from sentilab.reporting.document import Block, Document, Paragraph, Picture
from sentilab.reporting.fields import fields_of
from sentilab.reporting.files import RunFiles
from sentilab.reporting.formats.html import as_html
from sentilab.reporting.formats.latex import as_latex
from sentilab.reporting.formats.markdown import FIGURES, as_markdown
from sentilab.reporting.runs import runs_table
from sentilab.reporting.sections.influences import choices, curves
from sentilab.reporting.sections.inspection import inspections
from sentilab.reporting.sections.inventory import Unfinished, inventory
from sentilab.reporting.sections.protocol import protocol
from sentilab.reporting.sections.ranks import mean_ranks
from sentilab.reporting.sections.results import results
from sentilab.reporting.sections.study import study_sections
from sentilab.reporting.settings import number
from sentilab.reporting.survey import Survey, arrange
from sentilab.reporting.wording import file_name, series, without_folders
from sentilab.tracking import records
from sentilab.tracking.records import RunRecord
from sentilab.tracking.store import Store

PAGE = "report.html"
_STATES = {"FAILED": "failed", "KILLED": "stopped", "RUNNING": "running, or abandoned"}
_GENERATOR = b'<meta name="generator" content="sentilab">'


@dataclass(frozen=True)
class ReportOptions:
    """What is left empty comes from the study, or else from what varied."""

    rows: Sequence[str] = ()
    columns: Sequence[str] = ()
    metric: str | None = None
    where: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Keeps the runs that have one of the values for each key, or lack the key."""
    texts: bool = True
    """False quotes no texts, and shows files by their names alone."""

    def as_arguments(self) -> list[str]:
        named = {"--rows": ",".join(self.rows), "--columns": ",".join(self.columns), "--metric": self.metric}
        pairs = [(flag, value) for flag, value in named.items() if value]
        pairs += [("--where", f"{key}={','.join(values)}") for key, values in self.where.items()]
        return [word for pair in pairs for word in pair] + ["--no-texts"] * (not self.texts)


def write_report(
    store: Store,
    experiment_name: str | None = None,
    out: str | Path | None = None,
    options: ReportOptions | None = None,
    *,
    runs: Sequence[RunRecord] | None = None,
    failures: Sequence[Unfinished] = (),
) -> Path:
    """Writes into `out` (default: reports/EXPERIMENT) and returns that folder.

    It covers the named experiment, or the latest. `runs` and `failures` narrow it to one sweep's outcomes.
    """
    options, experiment = options or ReportOptions(), store.experiment(experiment_name)
    given = sorted(store.runs(experiment), key=lambda run: run.started) if runs is None else runs
    chosen = _where(list({run.id: run for run in given}.values()), options.where)
    if not any(run.finished for run in chosen):
        raise SentilabError(f"The experiment {experiment.name!r} has no finished run to report on.")
    survey = _survey(store, store.study(experiment), chosen, options)
    counting = {run.id for each in survey.fields for entry in each.entries for run in entry.runs}
    listed = [run for run in chosen if run.id in counting or not run.finished]
    done = {run.tags[records.FINGERPRINT] for run in chosen if run.finished}
    unfinished = [*failures, *(_unfinished(run, done) for run in listed if not run.finished)]
    if not options.texts:
        listed = [_anonymous(run) for run in listed]
        unfinished = [replace(u, name=without_folders(u.name), message=without_folders(u.message)) for u in unfinished]
    document = _document(survey, experiment.name, listed, unfinished, len(chosen) - len(listed), options)
    folder = Path("reports", file_name(experiment.name)) if out is None else Path(out).expanduser()
    try:
        _save(document, listed, folder)
    except OSError as error:
        raise SentilabError(f"Cannot write the report to {folder}: {error.strerror}. Choose another --out.") from None
    return folder


def _survey(store: Store, study: Study | None, runs: Sequence[RunRecord], options: ReportOptions) -> Survey:
    finished, preset = [run for run in runs if run.finished], study.report if study else StudyReport()
    metric = options.metric or preset.metric or max(finished, key=lambda run: run.used).params["metric"]
    if metric not in METRICS:
        raise SentilabError(f"There is no metric {metric!r}. Choose from: {', '.join(METRICS)}.")
    fields = fields_of(finished, metric)
    if not any(each.parts for each in fields):
        raise SentilabError(f"No run has a {metric}, which needs a model with probabilities. Choose another --metric.")
    rows, columns = (
        (options.rows, options.columns) if options.rows or options.columns else (preset.rows, preset.columns)
    )
    return arrange(RunFiles(store), fields, study, rows, columns)


def _document(
    survey: Survey,
    experiment: str,
    runs: Sequence[RunRecord],
    unfinished: Sequence[Unfinished],
    repeated: int,
    options: ReportOptions,
) -> Document:
    study, finished = survey.study, [run for run in runs if run.finished]
    notes = study.notes if study else ""
    # YAML's folded style leaves one line break between paragraphs, and its literal style two.
    blocks: list[Block] = [Paragraph(text) for text in notes.split("\n\n" if "\n\n" in notes else "\n") if text.strip()]
    if missing := sum(not run.made_good for run in unfinished):
        blocks.append(Paragraph(f"{counted(missing, 'run')} did not finish: see “All runs”.", caution=True))
    blocks += [
        *results(survey),
        *study_sections(survey),
        *mean_ranks(survey),
        *choices(survey),
        *curves(survey),
        *inspections(survey, options.texts),
        *protocol(survey, finished, ["sentilab", "report", experiment, *options.as_arguments()], not options.texts),
        *inventory(survey, unfinished, repeated),
    ]
    datasets = dict.fromkeys(each.dataset for each in survey.fields)
    data = series(datasets) if len(datasets) <= 6 else f"{len(datasets)} datasets"
    subtitle = f"{counted(len(finished), 'run')} on {data}, scored by {survey.scale.name}"
    return Document((study and study.title) or f"Experiment “{experiment}”", subtitle, blocks)


def _save(document: Document, runs: Sequence[RunRecord], folder: Path) -> None:
    figures, markdown = folder / FIGURES, folder / "report.md"
    present = [name for name in (PAGE, "report.md", "table.tex", "runs.csv") if (folder / name).exists()]
    if present and not (PAGE in present and _GENERATOR in (folder / PAGE).read_bytes()):
        raise SentilabError(f"{folder / present[0]} is not from an earlier report. Move it, or choose another --out.")
    figures.mkdir(parents=True, exist_ok=True)
    # An earlier report's figures go, and only those: the folder may hold the user's own as well.
    earlier = markdown.read_text(encoding="utf-8", errors="replace") if markdown.exists() else ""
    for name in re.findall(rf"^!\[.*\]\({FIGURES}/([\w-]+)\.png\)$", earlier, re.MULTILINE):
        for ending in ("png", "pdf"):
            (figures / f"{name}.{ending}").unlink(missing_ok=True)
    for picture in (block for block in document.blocks if isinstance(block, Picture)):
        (figures / f"{picture.name}.png").write_bytes(picture.png)
        (figures / f"{picture.name}.pdf").write_bytes(picture.pdf)
    (folder / PAGE).write_text(as_html(document), encoding="utf-8")
    markdown.write_text(as_markdown(document), encoding="utf-8")
    (folder / "table.tex").write_text(as_latex(document), encoding="utf-8")
    write_table(pa.Table.from_pandas(runs_table(runs), preserve_index=False), folder / "runs.csv")


def _where(runs: Sequence[RunRecord], conditions: Mapping[str, Sequence[str]]) -> Sequence[RunRecord]:
    for key, wanted in conditions.items():
        found = [_values(run, key) for run in runs]
        matches = [any(v in wanted or number(v) in {number(w) for w in wanted} - {None} for v in own) for own in found]
        if not any(matches):
            known = ", ".join(list(dict.fromkeys(value for own in found for value in own))[:12])
            hint = f"Its values: {known}." if known else "Name a setting as runs.csv does, such as model.C."
            raise SentilabError(f"No run has {key}={','.join(wanted)}. {hint}")
        runs = [run for run, own, match in zip(runs, found, matches, strict=True) if match or not own]
    return runs


def _values(run: RunRecord, key: str) -> list[str]:
    """A dataset answers to its choice and to its file's name."""
    tag = {"dataset": records.DATASET, "method": records.METHOD, "sweep": records.SWEEP}.get(key)
    tagged = run.tags.get(tag, "").split("\n") if tag else []
    return [*([run.params[key]] if key in run.params else []), *tagged]


def _unfinished(run: RunRecord, done: set[str]) -> Unfinished:
    state = _STATES.get(run.status, run.status.lower())
    made_good = run.tags[records.FINGERPRINT] in done
    return Unfinished(run.name, state, run.tags.get(records.ERROR, ""), run.tags[records.DATASET], made_good)


def _anonymous(run: RunRecord) -> RunRecord:
    error = {key: without_folders(value) for key, value in run.tags.items() if key == records.ERROR}
    params = {key: without_folders(value) for key, value in run.params.items()}
    return replace(run, name=without_folders(run.name), params=params, tags={**run.tags, **error})
