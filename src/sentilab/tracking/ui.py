"""The MLflow UI with one worker and no job runner: a sixth of the memory, and up in less than half the time."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress

import psutil

from sentilab.config.run import GROUPS
from sentilab.errors import SentilabError
from sentilab.metrics import METRICS
from sentilab.tracking.connection import store_errors
from sentilab.tracking.location import QUIET_MLFLOW
from sentilab.tracking.store import Store

_HOST = "127.0.0.1"


def serve_ui(store: Store, port: int, say: Callable[[str], None]) -> None:
    location = store.location
    if location.uri.startswith("http"):
        say(f"This store is a server with its own UI: {location!r}")
        return
    if not 0 < port < 65536 or _answers(port):
        raise SentilabError(f"Port {port} is not free. Choose another with --port.")
    # Opening the store mends its paths if the folder has moved.
    page = f"http://{_HOST}:{port}/#/{_leaderboard_page(store)}"
    # In the environment, as a command line would show a password to every user of the machine.
    settings = {"MLFLOW_BACKEND_STORE_URI": location.uri, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    command = [sys.executable, "-m", "mlflow", "ui", "--host", _HOST, "--port", str(port), "--workers", "1"]
    with tempfile.TemporaryFile("w+") as log:
        server = subprocess.Popen(command, env={**os.environ, **QUIET_MLFLOW, **settings}, stdout=log, stderr=log)
        try:
            while server.poll() is None and not _answers(port):
                time.sleep(0.2)
            if server.poll() is None:
                say(f"The MLflow UI is at {page}  (Ctrl-C stops it)")
            if server.wait():
                log.seek(0)
                raise SentilabError(f"The MLflow UI stopped: {log.read()[-600:]}")
        finally:
            with suppress(psutil.Error):
                for process in [*psutil.Process(server.pid).children(recursive=True), server]:
                    process.terminate()
            server.wait()


def _leaderboard_page(store: Store) -> str:
    """Left to itself the UI opens on its pages for language models, and lists runs without their scores."""
    experiment = store.experiment()
    page = f"experiments/{experiment.experiment_id}/runs?workflowType=machine_learning"
    # A store with no finished run, or one that cannot be written to, can still be looked at.
    with suppress(SentilabError), store_errors(store.location):
        metric = store.resolve("last").params["metric"]
        scores = dict.fromkeys(f"metrics.`{part}_{name}`" for name in (metric, "accuracy") for part in ("cv", "test"))
        columns = [*scores, *(f"params.`{group}`" for group in GROUPS)]
        view = {"selectedColumns": columns, "orderByKey": columns[0], "orderByAsc": METRICS[metric].direction < 0}
        store.client.set_experiment_tag(experiment.experiment_id, "mlflow.sharedViewState.scores", json.dumps(view))
        page += "&viewStateShareKey=scores"
    return page


def _answers(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((_HOST, port)) == 0
