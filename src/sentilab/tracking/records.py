"""Runs as plain values, and the names of their tags."""

from collections.abc import Mapping
from dataclasses import dataclass

SWEEP = "sentilab.sweep"
FINGERPRINT = "sentilab.fingerprint"
DATA_HASH = "sentilab.data_hash"
FOLDS_HASH = "sentilab.folds_hash"
DATASET = "sentilab.dataset"
"""The corpus's name: a shipped dataset's, or a file's."""
METHOD = "sentilab.method"
"""The names of the study's grids that hold the run, one a line."""
COMMAND = "sentilab.command"
"""The command of the whole sweep."""
CONVERGED = "sentilab.converged"
CONFUSION_PART = "sentilab.confusion_part"
HAS_MODEL = "sentilab.has_model"
CODE = "sentilab.code"
FORMAT = "sentilab.format"
ERROR = "sentilab.error"
OWNER = "sentilab.owner"
RERUN = "sentilab.rerun"
REPORT = "sentilab.report"
VERSION = "version."
"""Followed by a library's name."""

RUN_FORMAT = 1


@dataclass(frozen=True)
class RunRecord:
    id: str
    name: str
    experiment_id: str
    status: str
    started: int
    ended: int
    """Milliseconds since 1970; 0 while the run has not ended."""
    params: Mapping[str, str]
    metrics: Mapping[str, float]
    tags: Mapping[str, str]
    artifact_uri: str

    @property
    def finished(self) -> bool:
        return self.status == "FINISHED"

    @property
    def scored_on(self) -> tuple[str, str]:
        """Two runs can be paired only if this is the same."""
        return self.tags[DATA_HASH], self.tags[FOLDS_HASH]
