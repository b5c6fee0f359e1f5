"""A sweep on a real one-node Slurm that listens on loopback only."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from helpers import cli, free_port, server, stored_runs, sweep, wait_for

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        os.geteuid() != 0 or not shutil.which("slurmctld"), reason="needs root, slurmctld, slurmd and munge"
    ),
]


@pytest.fixture
def slurm():
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name, ExitStack() as stack:
        home, host, ports = Path(name), socket.gethostname().partition(".")[0], (free_port(), free_port())
        home.chmod(0o755)
        (home / "key").write_bytes(os.urandom(64))
        (home / "key").chmod(0o600)
        files = (
            f"--{option}={home / option.partition('-')[0]}"
            for option in ("socket", "key-file", "pid-file", "seed-file")
        )
        munge = subprocess.Popen(["munged", "--foreground", "--force", *files], stderr=subprocess.DEVNULL)
        stack.callback(munge.wait)
        stack.callback(munge.terminate)
        wait_for((home / "socket").exists)
        (home / "slurm.conf").write_text(f"""
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
SlurmUser=root
AuthInfo=socket={home}/socket
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/controller.pid
SlurmdPidFile={home}/node.pid
SlurmctldLogFile={home}/controller.log
SlurmdLogFile={home}/node.log
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
NodeName={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=4000
PartitionName=main Nodes=ALL Default=YES State=UP
""")
        environment = os.environ | {"SLURM_CONF": str(home / "slurm.conf")}
        for program, port in zip(("slurmctld", "slurmd"), ports, strict=True):
            stack.enter_context(server([program, "-D"], port, env=environment))
        yield environment
        # A job whose daemons go before it has reported would linger.
        wait_for(lambda: not subprocess.check_output(["squeue", "--noheader"], env=environment))


def test_a_sweep_on_slurm_equals_a_plain_one(project, slurm):
    grid = ["dataset=file", f"dataset.path={project / 'reviews.csv'}", "model=multinomial_nb,logreg,nbsvm"]
    plain = sweep(project, *grid, "tracking.experiment=plain").runs
    assert "Leaderboard" in cli(project, "-m", *grid, "hydra/launcher=submitit_slurm", env=slurm).stdout
    on_slurm = stored_runs(project, "sentilab")
    assert {run.name: run.metrics["cv_roc_auc"] for run in on_slurm} == {
        run.name: run.metrics["cv_roc_auc"] for run in plain
    }
    assert list(project.rglob("*_submission.sh"))
