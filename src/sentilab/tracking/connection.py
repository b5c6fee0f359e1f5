"""Open a store safely: create a local one whole, follow it when its folder moves, and find a dead server fast."""

import logging
import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from sentilab.errors import SentilabError
from sentilab.tracking.location import QUIET_MLFLOW, Location, redact

if TYPE_CHECKING:
    from mlflow import MlflowClient

HOME = "sentilab.home"
"""An experiment's tag: the artifact folder as it was when the stored paths were last right."""
_PATH_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "storage_location"),
    ("model_versions", "source"),
)
_PATIENCE_SECONDS = 4


def import_mlflow() -> None:
    os.environ.update(QUIET_MLFLOW)
    # MLflow's own seven retries back off for minutes.
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")
    import mlflow.store.tracking.sqlalchemy_store  # noqa: F401

    logging.getLogger("mlflow").setLevel(logging.CRITICAL)


def connect(location: Location) -> "MlflowClient":
    if location.database is None:
        _check_reachable(location)
    import_mlflow()
    from mlflow import MlflowClient

    with store_errors(location):
        if location.database is not None:
            _create_if_missing(location.database)
            _follow_move(location.database)
        return MlflowClient(location.uri, registry_uri=location.uri)


@contextmanager
def store_errors(location: Location) -> Iterator[None]:
    """Whatever the store or the disk raises becomes one short message with no password in it."""
    try:
        yield
    except SentilabError:
        raise
    except Exception as error:
        reason = redact(re.split(r"\n(?:\[SQL|\(Background)", str(error))[0].strip() or repr(error))[:600]
        raise SentilabError(f"Cannot use the store at {location!r}: {reason}") from None


def artifact_home(database: Path) -> Path:
    return database.parent / "mlruns"


def _create_if_missing(database: Path) -> None:
    """MLflow's migrations are neither locked nor atomic, so they run under a lock and on another name."""
    if database.exists():
        return
    from filelock import FileLock
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    artifact_home(database).mkdir(parents=True, exist_ok=True)
    with FileLock(artifact_home(database) / ".creating.lock"):
        if database.exists():
            return
        for leftover in database.parent.glob(".sentilab-new-*"):
            leftover.unlink()
        draft = database.with_name(f".sentilab-new-{os.urandom(4).hex()}.db")
        SqlAlchemyStore(Location.local(draft).uri, str(artifact_home(database))).engine.dispose()
        draft.replace(database)


def _follow_move(database: Path) -> None:
    """MLflow stores absolute paths, and after a move or a copy would read and write the old folder."""
    home = artifact_home(database).as_uri()
    with closing(sqlite3.connect(database, timeout=20)) as connection, connection:
        if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'experiment_tags'").fetchone():
            return
        query = "SELECT DISTINCT value FROM experiment_tags WHERE key = ? AND value != ?"
        if not connection.execute(query, (HOME, home)).fetchone():
            return
        connection.execute("BEGIN IMMEDIATE")
        for (old,) in connection.execute(query, (HOME, home)).fetchall():
            # sentilab's experiments hold URIs, and MLflow's own hold plain paths.
            for before, after in ((old, home), (str(local_path(old)), str(local_path(home)))):
                for table, column in _PATH_COLUMNS:
                    connection.execute(
                        f"UPDATE {table} SET {column} = :after || substr({column}, length(:before) + 1) "
                        f"WHERE substr({column}, 1, length(:before) + 1) = :before || '/'",
                        {"before": before, "after": after},
                    )
        connection.execute("UPDATE experiment_tags SET value = ? WHERE key = ?", (home, HOME))


def local_path(uri: str) -> Path | None:
    """The folder that an artifact URI names, if it is on this machine."""
    from urllib.parse import urlparse
    from urllib.request import url2pathname

    if uri.startswith("file:"):
        return Path(url2pathname(urlparse(uri).path))
    return Path(uri) if Path(uri).is_absolute() else None


def _check_reachable(location: Location) -> None:
    try:
        if location.uri.startswith("http"):
            import requests

            # Any answer will do. MLflow has its own settings for certificates and passwords.
            with suppress(requests.exceptions.SSLError):
                requests.get(location.uri.rstrip("/") + "/health", timeout=_PATIENCE_SECONDS)
        elif not location.uri.startswith("databricks"):
            import sqlalchemy

            patience = {"timeout" if location.uri.startswith("mssql") else "connect_timeout": _PATIENCE_SECONDS}
            engine = sqlalchemy.create_engine(location.uri, connect_args=patience, poolclass=sqlalchemy.NullPool)
            engine.connect().close()
    except ImportError as error:
        raise SentilabError(f"The store at {location!r} needs a database driver: {error}.") from None
    except Exception as error:
        raise SentilabError(
            f"Cannot reach the store at {location!r} ({type(error).__name__}). "
            "Check that it is running, and the address in tracking.uri or MLFLOW_TRACKING_URI."
        ) from None
