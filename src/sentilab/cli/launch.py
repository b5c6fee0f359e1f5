"""What Hydra calls: a whole sweep, a batch of jobs from another sweeper, or one job under another launcher."""

import math
import shlex
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from hydra.core.utils import JobReturn, JobStatus
from hydra.plugins.launcher import Launcher
from hydra.types import HydraContext
from omegaconf import DictConfig

from sentilab.config.run import GROUPS
from sentilab.errors import SentilabError
from sentilab.sweeps.composing import Composer, typed
from sentilab.sweeps.launching import launch_elsewhere
from sentilab.sweeps.listener import FailedRun
from sentilab.sweeps.overrides import key_of, parse
from sentilab.sweeps.planning import Plan, PlannedRun, plan_exactly, plan_sweep
from sentilab.sweeps.session import run_plan
from sentilab.tracking import records
from sentilab.tracking.location import redact
from sentilab.tracking.records import RunRecord

_command = "sentilab"
_deferred_keys: set[str] = set()


def remember_command(arguments: Sequence[str]) -> None:
    global _command
    _command = shlex.join(["sentilab", *map(redact, arguments)])


def defer(override: str) -> str:
    """Get an option past Hydra, for the sweeper to check.

    Hydra first applies it to the default choices, and would refuse one that only a swept choice has.
    """
    parsed = parse(override)
    if parsed.is_hydra_override() or override[0] in "+~" or parsed.key_or_group in (*GROUPS, "experiment"):
        return override
    _deferred_keys.add(key_of(override))
    return f"++{override}"


def _undeferred(override: str) -> str:
    return override.removeprefix("++") if key_of(override) in _deferred_keys else override


def sweep(context: HydraContext, config: DictConfig, overrides: Sequence[str], launcher: Launcher | None) -> None:
    plan = plan_sweep(_composer(context, config), [_undeferred(each) for each in overrides])
    from sentilab.cli.terminal import Terminal

    launch = None if launcher is None else partial(launch_elsewhere, launcher, config.hydra.launcher)
    with Terminal() as terminal:
        summary = run_plan(plan, terminal, _command, background=True, launch=launch)
    terminal.conclude(summary, is_study=plan.study is not None)
    if plan.study and summary.runs:
        from sentilab.cli.report import report_study

        report_study(summary)
    if summary.failures:
        raise SentilabError(summary.describe_failures())


def launch_together(context: HydraContext, config: DictConfig, jobs: Sequence[Sequence[str]]) -> list[JobReturn]:
    from sentilab.cli.terminal import Terminal

    plan = plan_exactly(_composer(context, config), [[_undeferred(each) for each in job] for job in jobs])
    # Adaptive sweepers write their summary there, and leave it to the launcher to create.
    Path(config.hydra.sweep.dir).mkdir(parents=True, exist_ok=True)
    with Terminal(brief=True) as terminal:
        summary = run_plan(plan, terminal, _command, background=False)
    returns = [JobReturn(overrides=list(overrides)) for overrides in jobs]
    for job, outcome in zip(returns, summary.outcomes, strict=True):
        failed = isinstance(outcome, FailedRun)
        job.status = JobStatus.FAILED if failed else JobStatus.COMPLETED
        job.return_value = SentilabError(outcome.message) if isinstance(outcome, FailedRun) else _score(outcome)
    return returns


def run_job(config: DictConfig) -> float:
    """Hydra's task. Returns the cross-validation score, for adaptive sweepers to optimise."""
    from sentilab.cli.terminal import Terminal

    run = PlannedRun(typed(config, HydraConfig.get().runtime.choices), ())
    is_part_of_sweep = records.SWEEP in run.config.tracking.tags
    with Terminal(brief=is_part_of_sweep) as terminal:
        summary = run_plan(Plan((run,)), terminal, _command, background=False)
    if summary.failures:
        raise SentilabError(summary.failures[0].message)
    if not is_part_of_sweep:
        terminal.conclude(summary, is_study=False)
    return _score(summary.runs[0])


def _score(run: RunRecord) -> float:
    return run.metrics.get(f"cv_{run.params['metric']}", math.nan)


def _composer(context: HydraContext, config: DictConfig) -> Composer:
    # Lets a user's config say ${hydra:runtime.cwd}.
    HydraConfig.instance().set_config(config)
    return Composer(context.config_loader, config.hydra.job.config_name, list(config.hydra.overrides.hydra))
