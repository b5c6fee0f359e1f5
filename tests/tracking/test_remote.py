"""A real `mlflow server` with proxied artifacts, over PostgreSQL in the slow tests."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from helpers import cli, free_port, reviews, server, write_reviews


@contextmanager
def postgres():
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    # PostgreSQL refuses to run as root.
    as_user = {"user": "postgres"} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory() as folder:
        if as_user:
            shutil.chown(folder, "postgres")
        subprocess.run(
            [programs / "initdb", "-A", "trust", "-U", "me", folder],
            check=True,
            capture_output=True,
            cwd=folder,
            **as_user,
        )
        port = free_port()
        with server(
            [programs / "postgres", "-D", folder, "-p", str(port), "-k", folder, "-h", "127.0.0.1"],
            port,
            cwd=folder,
            **as_user,
        ):
            yield f"postgresql+psycopg2://me@127.0.0.1:{port}/postgres"


@contextmanager
def sqlite(empty_database, folder):
    yield f"sqlite:///{shutil.copy(empty_database, folder / 'server.db')}"


@pytest.mark.parametrize("backend", ["sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
def test_run_resume_report_and_predict(backend, tmp_path, empty_database):
    client, stored, port = tmp_path / "client", tmp_path / "artifacts", free_port()
    client.mkdir()
    write_reviews(client)
    address = f"http://me:s3cret@127.0.0.1:{port}"
    sweep = ["-m", "dataset=file", "dataset.path=reviews.csv", "model=multinomial_nb,logreg", f"tracking.uri={address}"]
    with postgres() if backend == "postgres" else sqlite(empty_database, tmp_path) as uri:
        command = [
            "mlflow",
            "server",
            "--backend-store-uri",
            uri,
            "--artifacts-destination",
            stored,
            "--port",
            str(port),
            "--workers",
            "1",
        ]
        with server(command, port, cwd=tmp_path, env=os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}):
            shown = [cli(client, *sweep)]
            assert len(list(stored.rglob("MLmodel"))) == 2 and not list(stored.rglob("texts"))
            shown.append(cli(client, *sweep, "tracking.log_texts=true"))
            assert "2 of 2 runs are already finished" in shown[1].stdout and len(list(stored.rglob("texts/*"))) == 1
            study = ["experiment=strong", *sweep[1:3], sweep[-1]]
            shown.append(cli(client, *study))
            (logged,) = stored.rglob("report.md")
            assert not any(text in logged.read_text() for text in reviews().text)
            shutil.rmtree(client / "reports")
            shown.append(cli(client, "report", "sentilab", "--uri", address, "--out", "report"))
            shown.append(cli(client, "predict", "best", "superb", env={"MLFLOW_TRACKING_URI": address}))
    assert shown[-1].stdout.startswith("positive") and "logreg" in (client / "report/report.md").read_text()
    assert sorted(path.name for path in client.iterdir()) == ["report", "reviews.csv"]
    assert not any("s3cret" in done.stdout + done.stderr for done in shown)
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and b"s3cret" in path.read_bytes()]
