"""Run every check on a run."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from sentilab.artifacts import names
from sentilab.audit.base import Check, Evidence, Finding, Shortcut, Suspects
from sentilab.audit.conflicts import conflicting_copies
from sentilab.audit.labels import wrong_labels
from sentilab.audit.overlap import copies_across_splits
from sentilab.audit.shortcuts import shortcuts
from sentilab.tracking.records import RunRecord
from sentilab.tracking.store import Store

CHECKS: tuple[Check, ...] = (wrong_labels, conflicting_copies, copies_across_splits, shortcuts)


@dataclass(frozen=True)
class Audit:
    evidence: Evidence
    findings: Sequence[Finding]

    @property
    def summaries(self) -> list[str]:
        return [finding.summary for finding in self.findings if finding.summary]

    @property
    def shortcuts(self) -> list[Shortcut]:
        return [shortcut for finding in self.findings for shortcut in finding.shortcuts]

    def suspects(self) -> pa.Table:
        """Worst first. A row with two issues is listed twice."""
        none = Suspects("", np.zeros(0, np.int64), np.zeros(0), [])
        table = pa.concat_tables(self._table(finding.suspects or none) for finding in self.findings)
        return table.sort_by([("score", "descending"), ("note", "ascending")])

    def _table(self, suspects: Suspects) -> pa.Table:
        rows, texts = self.evidence.split.take(suspects.rows), self.evidence.texts
        label = self.evidence.target.to_column(self.evidence.labels[suspects.rows])
        columns = {
            "source_row": rows["source_row"],
            "issue": pa.array([suspects.issue] * len(rows), pa.string()),
            "score": suspects.scores.astype(np.float32),
            "label": label,
            "suggested": pa.nulls(len(rows), label.type) if suspects.suggested is None else suspects.suggested,
            "text": pa.array([texts[row] if texts else None for row in suspects.rows], pa.large_string()),
            "note": pa.array(suspects.notes, pa.string()),
        }
        return pa.table(columns | {name: rows[name] for name in ("part", "id") if name in rows.column_names})


def audit_run(store: Store, run: RunRecord, include_test: bool = False) -> Audit:
    evidence = Evidence(
        split=store.read(run, names.SPLIT, pq.read_table),
        predictions=store.read(run, names.PREDICTIONS, pq.read_table),
        are_probabilities=any(key.endswith("_log_loss") for key in run.metrics),
        texts=store.texts(run),
        has_near_copies=run.params.get("cv.group_duplicates") == "true",
        include_test=include_test,
    )
    return Audit(evidence, [check(evidence) for check in CHECKS])


def removal_override(found: Sequence[Shortcut]) -> str:
    """As it is typed in a shell. Inside Hydra's quotes, backslashes are special only before a quote or `${`."""

    def quoted(phrase: str) -> str:
        return '"' + re.sub(r'(\\*)("|\$\{|\Z)', lambda m: m[1] * 2 + "\\" * bool(m[2]) + m[2], phrase) + '"'

    items = (each.removal if each.example else quoted(each.removal) for each in found)
    return shlex.quote(f"tokenizer.remove=[{','.join(items)}]")
