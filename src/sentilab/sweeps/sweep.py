"""The one path of the command and the Python interface: compose, plan, execute."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hydra.core.plugins import Plugins
from hydra.core.utils import JobReturn, JobStatus
from omegaconf import open_dict

from sentilab.errors import SentilabError
from sentilab.sweeps.composing import Composer, worded_errors
from sentilab.sweeps.listener import FailedRun, Listener
from sentilab.sweeps.overrides import is_for_hydra, key_of, parse, tidy
from sentilab.sweeps.planning import Plan, PlannedRun, plan_sweep, plan_trials
from sentilab.tracking.location import redact
from sentilab.tracking.records import RunRecord

if TYPE_CHECKING:
    from sentilab.sweeps.session import Summary

_BATCH_LAUNCHER = {"_target_": "hydra_plugins.sentilab_sweeps.BatchLauncher"}


class Sweep:
    """Making one checks the overrides, without loading the libraries that the runs need.

    `command` is recorded with the runs, as the way to repeat them. `folders` go to the `Composer`.
    """

    def __init__(self, overrides: Sequence[str], command: str, *, sweeping: bool = True, **folders: Any) -> None:
        overrides = tidy(list(overrides), sweeping)
        self._composer = Composer(**folders, settings=list(filter(is_for_hydra, overrides)))
        self._overrides = [override for override in overrides if not is_for_hydra(override)]
        self._command = command
        self._context, self._config = self._composer.context(self._overrides)
        sweeper = self._config.hydra.sweeper
        with worded_errors():
            self._params = [f"{key}={value}" for key, value in (sweeper.get("params") or {}).items()]
        self._plan = None if "_target_" in sweeper else plan_sweep(self._composer, [*self._params, *self._overrides])

    @property
    def is_study(self) -> bool:
        return self._plan is not None and self._plan.study is not None

    def run(
        self,
        listener: Listener,
        *,
        brief: Callable[[], Listener] = Listener,
        background: bool = False,
        frame: Any = None,
    ) -> "Summary":
        """`brief` makes the listener of a part: a launcher's job, or a batch of another sweeper's trials."""
        from sentilab.sweeps.launching import Launch
        from sentilab.sweeps.session import run_plan

        is_here = "_target_" not in self._config.hydra.launcher
        if frame is not None and not is_here:
            raise SentilabError("A launcher's jobs read the data themselves. Save the frame, and give the file's path.")
        if not is_here and any(redact(override) != override for override in self._overrides):
            raise SentilabError("A launcher would write the password to its files. Set MLFLOW_TRACKING_URI instead.")

        def execute(plan: Plan, listener: Listener, background: bool) -> "Summary":
            launch = None if is_here else Launch(plan, self._context, self._config, brief, self._composer.folders)
            return run_plan(plan, listener, self._command, background=background, launch=launch, frame=frame)

        callbacks, name = self._context.callbacks, self._composer.config_name
        callbacks.on_multirun_start(config=self._config, config_name=name)
        if self._plan is None:
            summary = execute(self._search(lambda plan: execute(plan, brief(), False)), Listener(), False)
        else:
            summary = execute(self._plan, listener, background)
        callbacks.on_multirun_end(config=self._config, config_name=name)
        return summary

    def _search(self, execute: Callable[[Plan], "Summary"]) -> Plan:
        """Let another sweeper, such as Optuna's, choose the runs. Returns those that finished, as one sweep."""
        from sentilab.metrics import METRICS

        if self._composer.study(self._overrides):
            raise SentilabError("A study brings its own grids. Leave out either experiment or hydra/sweeper.")
        swept = [key_of(each) for each in (*self._params, *self._overrides) if parse(each).is_sweep_override()]
        # Optuna's sweeper hands a fixed value on without its quotes, so it gets only what it is to choose.
        fixed = [each for each in self._overrides if key_of(each) not in swept]
        batches: list[Plan] = []

        def launch(trials: Sequence[Sequence[str]]) -> list[JobReturn]:
            own = [[each for each in trial if key_of(each) not in map(key_of, fixed)] for trial in trials]
            plan = plan_trials(self._composer, [[*fixed, *tidy(trial, sweeping=False)] for trial in own], swept)
            plan = replace(plan, id=batches[0].id) if batches else plan
            summary = execute(plan)
            outcomes = dict(zip(summary.places, summary.outcomes, strict=True))
            finished = (plan.runs[place] for place, run in outcomes.items() if not isinstance(run, FailedRun))
            batches.append(replace(plan, runs=tuple(map(_as_done, finished))))
            return [_returned(trial, outcomes.get(place)) for place, trial in enumerate(trials)]

        config = copy.deepcopy(self._config)
        with open_dict(config.hydra):
            config.hydra.launcher = _BATCH_LAUNCHER
            is_told = "hydra.sweeper.direction" in map(key_of, self._composer.settings)
            if "direction" in config.hydra.sweeper and not is_told:
                first = self._composer.compose(self._composer.applicable(fixed))
                config.hydra.sweeper.direction = "maximize" if METRICS[first.metric].direction > 0 else "minimize"
        # Sweepers write their summary there, and leave it to the launcher to create.
        Path(config.hydra.sweep.dir).mkdir(parents=True, exist_ok=True)
        with worded_errors():
            sweeper: Any = Plugins.instance().instantiate_sweeper(
                hydra_context=self._context, task_function=launch, config=config
            )
            # Hydra's check would refuse an option that only some of the choices have.
            sweeper.validate_batch_is_legal = lambda batch: None
            sweeper.sweep([each for each in self._overrides if each not in fixed])
        runs = {run.overrides: run for batch in batches for run in batch.runs}
        if not runs:
            raise SentilabError("The sweeper left no finished run.")
        return replace(batches[0], runs=tuple(runs.values()))


def _as_done(run: PlannedRun) -> PlannedRun:
    tracking = run.config.tracking.model_copy(update={"rerun": False})
    return replace(run, config=run.config.model_copy(update={"tracking": tracking}))


def _returned(trial: Sequence[str], outcome: RunRecord | FailedRun | None) -> JobReturn:
    """The score that chooses, or the reason why there is none."""
    job = JobReturn(overrides=list(trial), status=JobStatus.FAILED)
    if not isinstance(outcome, RunRecord):
        job.return_value = SentilabError(outcome.message if outcome else "The trial's model cannot take its view.")
    elif (key := f"{outcome.select}_{outcome.metric}") in outcome.metrics:
        job.status, job.return_value = JobStatus.COMPLETED, outcome.metrics[key]
    else:
        job.return_value = SentilabError(f"The sweeper needs {key}, which {outcome.name} lacks. Use cv=kfold.")
    return job
