"""Runs as plain values, and the names of their tags."""

from collections.abc import Mapping
from dataclasses import dataclass

SWEEP = "sentilab.sweep"
"""The sweep that made the run."""
IN_SWEEP = "sentilab.in_sweep."
"""Followed by the name of a sweep that made or reused the run. The value lists the options that the sweep varied."""
METRIC, SELECT = "sentilab.metric", "sentilab.select"
"""As the latest command gave them. A param cannot change, and a run is reused when only these do."""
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
USED = "sentilab.used"
"""When a later command last took the run as its own result."""
SOURCE_HASH = "sentilab.source_hash"
"""Of the data before a seed samples it."""
RERUN = "sentilab.rerun"
REPORT = "sentilab.report"
OUTSIDE = "sentilab.outside"
"""Marks the predictions of a model that sentilab did not fit."""
USER = "mlflow.user"
VERSION = "version."
"""Followed by a library's name."""

TOKENIZER_CONTENT = "tokenizer.content"
"""A param: a hash of a stop list's file and of a user's tokenizer, which can change under the same name."""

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
    def metric(self) -> str:
        """What the run was last ranked by."""
        return self.tags.get(METRIC) or self.params["metric"]

    @property
    def select(self) -> str:
        """The part whose score chooses: cv or dev."""
        return self.tags.get(SELECT) or self.params.get("select", "cv")

    @property
    def sweeps(self) -> list[str]:
        """Every sweep that made or reused the run."""
        reusers = (key.removeprefix(IN_SWEEP) for key in self.tags if key.startswith(IN_SWEEP))
        return list(dict.fromkeys(filter(None, [self.tags.get(SWEEP), *reusers])))

    def varied_in(self, sweep: str) -> list[str]:
        """The options that one of its sweeps varied. Runs of format 1 do not say."""
        return self.tags.get(IN_SWEEP + sweep, "").split()

    @property
    def is_outside(self) -> bool:
        return OUTSIDE in self.tags

    @property
    def used(self) -> int:
        return max(self.ended, int(self.tags.get(USED, 0)))

    @property
    def scored_on(self) -> tuple[str, str]:
        """Two runs can be paired only if this is the same."""
        return self.tags[DATA_HASH], self.tags[FOLDS_HASH]
