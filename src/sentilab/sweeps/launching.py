"""Hand planned runs to one of Hydra's launchers, without oversubscribing cores or leaving workers behind."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from hydra.core.utils import JobStatus
from hydra.plugins.launcher import Launcher

from sentilab.sweeps.planning import PlannedRun
from sentilab.workers import core_count

# Slurm's default limit on a job array is 1,001.
_MOST_AT_ONCE = 1000
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def launch_elsewhere(
    launcher: Launcher, settings: Mapping[str, Any], runs: Sequence[PlannedRun], tags: dict[str, str]
) -> list[str | None]:
    """Returns each run's error, if it has one."""
    import psutil

    kind = type(launcher).__name__
    cores = None if kind == "BasicLauncher" else int(settings.get("cpus_per_task") or 1)
    jobs = [run.job_overrides(tags) + ([f"n_jobs={cores}"] if cores and not run.config.n_jobs else []) for run in runs]
    # submitit's local mode starts every job that it is given at once.
    step = max(1, core_count(None) // (cores or 1)) if kind == "LocalLauncher" else _MOST_AT_ONCE
    for variable in _THREAD_VARIABLES:
        os.environ.setdefault(variable, "1")
    ours = set(psutil.Process().children())
    errors: list[str | None] = []
    try:
        for start in range(0, len(jobs), step):
            errors += _launch(launcher, jobs[start : start + step], start)
    except BaseException:
        # joblib's resource tracker ends by itself, after it has tidied up.
        workers = [child for child in psutil.Process().children(recursive=True) if child not in ours]
        for worker in workers:
            with suppress(psutil.Error):
                if "resource_tracker" not in " ".join(worker.cmdline()):
                    worker.kill()
        psutil.wait_procs(workers, timeout=0.5)
        raise
    return errors


def _launch(launcher: Launcher, jobs: Sequence[Sequence[str]], start: int) -> list[str | None]:
    try:
        returns = launcher.launch(jobs, initial_job_idx=start)
    except Exception as error:
        # One dead worker makes a launcher give up on reporting. The store still knows which runs finished.
        return [f"The launcher failed: {type(error).__name__}: {str(error).strip()[:300]}"] * len(jobs)
    return [None if job.status == JobStatus.COMPLETED else str(job._return_value) for job in returns]
