"""Find a saved model by a run's name or by its folder."""

import os
from pathlib import Path

from sentilab.artifacts import names
from sentilab.errors import SentilabError
from sentilab.tracking import records
from sentilab.tracking.records import RunRecord
from sentilab.tracking.store import Store


def find_model(reference: str | Path, store: Store, experiment: str | None) -> tuple[Path, RunRecord | None]:
    """The model's folder, and its run if it came from the store. A folder needs no store, and so no MLflow."""
    if isinstance(reference, Path) or any(os.path.isfile(f"{reference}/{name}") for name in ("MLmodel", "model.json")):  # noqa: PTH113 (never raises)
        return Path(reference), None
    run = store.resolve(reference, experiment)
    if run.tags.get(records.HAS_MODEL) == "false":
        usual = "Its predictions were added." if run.is_outside else "Run it again without tracking.save_model=false."
        raise SentilabError(f"The run {run.name} saved no model. {run.tags.get(records.NO_MODEL, usual)}")
    return store.file(run, names.MODEL), run
