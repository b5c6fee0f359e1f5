"""Hand runs to one of Hydra's launchers, several to a job, and carry such a job out where it lands."""

import base64
import copy
import os
import pickle
import sys
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.core.utils import JobReturn, JobStatus
from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf

from sentilab.config.run import RunConfig
from sentilab.errors import SentilabError
from sentilab.sweeps.listener import FailedRun, Listener
from sentilab.sweeps.overrides import as_override
from sentilab.sweeps.planning import Plan, PlannedRun
from sentilab.sweeps.schedulers import scheduler_of
from sentilab.sweeps.session import run_plan
from sentilab.tracking import records

if TYPE_CHECKING:
    from sentilab.sweeps.jobs import Data, Job


@dataclass(frozen=True)
class Launch:
    plan: Plan
    context: HydraContext
    config: DictConfig
    listener: Callable[[], Listener]
    """What a job reports to, where it runs."""
    import_paths: Sequence[Path]

    def __call__(self, jobs: Sequence["Job"], data: "Data", tags: dict[str, str]) -> list[str | None]:
        """Returns each run's error, if it has one."""
        config = copy.deepcopy(self.config)
        OmegaConf.set_readonly(config.hydra, False)
        scheduler = scheduler_of(config.hydra.launcher, self.plan.id)
        task = _Task(Path.cwd(), self.import_paths, scheduler.environment)
        launcher = Plugins.instance().instantiate_launcher(self.context, task, config)
        errors: dict[int, str | None] = {}
        with scheduler.running():
            groups = scheduler.group(jobs)
            for start in range(0, len(groups), scheduler.submits):
                some = groups[start : start + scheduler.submits]
                overrides = [self._overrides(group, scheduler.cores, tags) for group in some]
                try:
                    returns = launcher.launch(overrides, initial_job_idx=start)
                except Exception as error:
                    # One dead job makes a launcher give up on reporting. The store still knows which runs finished.
                    scheduler.wait()
                    errors |= {job.place: f"The launcher failed: {_brief(error)}" for group in some for job in group}
                    continue
                for group, returned in zip(some, returns, strict=True):
                    errors |= zip((job.place for job in group), _errors(returned, len(group)), strict=True)
        return [errors[job.place] for job in jobs]

    def _overrides(self, group: Sequence["Job"], cores: int | None, tags: dict[str, str]) -> list[str]:
        configs = [_on_cores(job.config, cores) for job in group]
        return [*self.plan.runs[group[0].place].overrides, *self._carrying(partial(_run, configs, tags, self.listener))]

    def _carrying(self, work: Callable[[], object]) -> list[str]:
        """Overrides are all that a launcher gives to one job and not to the others."""
        packed = base64.b64encode(zlib.compress(pickle.dumps(work))).decode()
        # Hydra makes the job's folder before the task can change to the command's.
        return [f"+hydra.work='{packed}'", as_override("hydra.sweep.dir", Path(self.config.hydra.sweep.dir).resolve())]


@dataclass(frozen=True)
class _Task:
    """Hydra's task function. It brings the command's surroundings, which a Ray worker does not inherit."""

    folder: Path
    import_paths: Sequence[Path]
    environment: dict[str, str]

    def __call__(self, config: DictConfig) -> Any:
        os.environ.update(self.environment)
        with suppress(FileNotFoundError):
            os.chdir(self.folder)
        sys.path += [str(path) for path in (self.folder, *self.import_paths) if str(path) not in sys.path]
        work = OmegaConf.select(HydraConfig.get(), "work")
        return pickle.loads(zlib.decompress(base64.b64decode(work)))()


def _run(configs: Sequence[RunConfig], tags: dict[str, str], listener: Callable[[], Listener]) -> list[str | None]:
    plan = Plan(tuple(PlannedRun(config, ()) for config in configs), tags[records.SWEEP])
    summary = run_plan(plan, listener(), tags[records.COMMAND], background=False, sweep_tags=tags)
    return [outcome.message if isinstance(outcome, FailedRun) else None for outcome in summary.outcomes]


def _on_cores(config: RunConfig, cores: int | None) -> RunConfig:
    if config.n_jobs or not cores:
        return config
    return config.model_copy(update={"n_jobs": cores, "resolved": config.resolved | {"n_jobs": cores}})


def _errors(returned: JobReturn, runs: int) -> list[str | None]:
    # Reading a failed job's `return_value` would print a line of Hydra's and raise.
    return (
        list(returned.return_value)
        if returned.status == JobStatus.COMPLETED
        else [_brief(returned._return_value)] * runs
    )


def _brief(error: Exception) -> str:
    return str(error) if isinstance(error, SentilabError) else f"{type(error).__name__}: {str(error).strip()[:300]}"
