"""Where the store is. Knows no MLflow, so that it costs nothing to ask."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote

from sentilab.errors import SentilabError

_SQLITE = "sqlite:///"
_SERVERS = ("http", "https", "postgresql", "mysql", "mssql", "databricks")
_PASSWORD = re.compile(r"(?<=://)([^/:@\s]*):\S*(?=@)|(?<=password=)[^&\s]+", re.IGNORECASE)

# MLflow reads these as it is imported. They reach every process that sentilab starts, the UI included.
QUIET_MLFLOW = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_DISABLE_AGENT_HINT": "1",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
}


def redact(text: str) -> str:
    """The text without the password of any URI in it."""
    return _PASSWORD.sub(lambda match: "***" if match[1] is None else f"{match[1]}:***", text)


@dataclass(frozen=True, repr=False)
class Location:
    uri: str
    database: Path | None
    """The file of a local store."""

    @classmethod
    def of(cls, uri: str | None = None) -> "Location":
        """From a URI, a database file or a project folder; else MLFLOW_TRACKING_URI; else the working folder."""
        uri = uri or os.environ.get("MLFLOW_TRACKING_URI") or "."
        if re.split("[+:]", uri)[0] in _SERVERS:
            return cls(uri, None)
        if uri.startswith(_SQLITE):
            return cls.local(Path(unquote(uri.removeprefix(_SQLITE).partition("?")[0])))
        path = Path(uri).expanduser()
        if "://" in uri or uri.startswith(("file:", "sqlite:")) or path.name == "mlruns":
            raise SentilabError(
                f"{redact(uri)} is not a store that MLflow still writes to. Set tracking.uri to a folder, "
                "sqlite:///FILE, or a server's address. `mlflow migrate-filestore` converts an old mlruns folder."
            )
        return cls.local(path if path.suffix in (".db", ".sqlite", ".sqlite3") else path / "mlflow.db")

    @classmethod
    def local(cls, database: Path) -> "Location":
        # A raw ? or % in a folder's name would silently open another database.
        return cls(_SQLITE + quote(database.resolve().as_posix(), safe="/: "), database.resolve())

    @property
    def is_new(self) -> bool:
        return self.database is not None and not self.database.exists()

    def __repr__(self) -> str:
        return redact(self.uri) if self.database is None else str(self.database)
