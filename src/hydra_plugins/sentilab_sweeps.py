"""sentilab's sweeper and launcher. Every Hydra application imports this file, so the work is imported late."""

from collections.abc import Mapping, Sequence

from hydra.core.plugins import Plugins
from hydra.core.utils import JobReturn
from hydra.plugins.launcher import Launcher
from hydra.plugins.sweeper import Sweeper
from hydra.types import HydraContext, TaskFunction
from omegaconf import DictConfig


class SharedLauncher(Launcher):
    """Runs jobs in this process, fitting those that differ only in their model on the same fold matrices."""

    def setup(self, *, hydra_context: HydraContext, task_function: TaskFunction, config: DictConfig) -> None:
        self._context, self._config = hydra_context, config

    def launch(self, job_overrides: Sequence[Sequence[str]], initial_job_idx: int) -> Sequence[JobReturn]:
        from sentilab.cli.launch import launch_together

        return launch_together(self._context, self._config, job_overrides)


class PlannedSweeper(Sweeper):
    """Checks a whole sweep before it starts, skips what is finished, and ends with a leaderboard."""

    def __init__(self, params: Mapping[str, object] | None = None) -> None:
        self._params = [f"{key}={value}" for key, value in (params or {}).items()]

    def setup(self, *, hydra_context: HydraContext, task_function: TaskFunction, config: DictConfig) -> None:
        self._context, self._config = hydra_context, config
        self.launcher = Plugins.instance().instantiate_launcher(hydra_context, task_function, config)

    def sweep(self, arguments: list[str]) -> None:
        from sentilab.cli.launch import sweep

        # The shared launcher would only plan the same jobs again, so the plan is carried out as it stands.
        launcher = None if type(self.launcher).__name__ == SharedLauncher.__name__ else self.launcher
        sweep(self._context, self._config, [*self._params, *arguments], launcher)
