"""A writer that can work in its own process, so that MLflow loads and logs while the runs are computed."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, Concatenate, ParamSpec, TypeVar

from sentilab.tracking.connection import store_errors
from sentilab.tracking.writer import Writer
from sentilab.workers import Workers

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")


class Recorder:
    """Calls are carried out one at a time, in order."""

    def __init__(self, writer: Writer, *, background: bool) -> None:
        self.writer = writer
        self.is_open = False
        # It outlasts a signal sent to the whole group, since it is the one to mark the runs KILLED.
        self._process = Workers(1, writer, outlast_sigterm=True) if background else None

    def ask(
        self,
        method: Callable[Concatenate[Writer, Arguments], Answer],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Future[Answer]:
        if self._process is not None:
            return self._process.submit(_call, method, args, kwargs)
        answer: Future[Answer] = Future()
        answer.set_result(_call(self.writer, method, args, kwargs))
        return answer

    def open(self) -> Future[str]:
        """Until this is called nothing is written, so a bad option leaves no trace."""
        self.is_open = True
        return self.ask(Writer.open)

    def close(self) -> None:
        if self._process is not None:
            self._process.stop()


def _call(writer: Writer, method: Callable[..., Answer], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Answer:
    with store_errors(writer.location):
        return method(writer, *args, **kwargs)
