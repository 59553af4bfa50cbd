"""The cluster profiles against a real Slurm. .ci/cluster runs this; with FULL_DEMO=1, on the default demo."""

import os
import shutil
import subprocess
from collections import namedtuple
from pathlib import Path

import pytest

from actionkernels.datasets.demo import render_demo
from background_run import AS_ROOT, BackgroundRun
from cached_runs import decisions, stores
from workspace import Workspace

SCRIPT = Path(__file__).with_name("one_node_slurm.sh")
EAGER = ("--seconds-between-status-checks", 1)
Job = namedtuple("Job", "id state memory name folder")


@pytest.fixture(scope="module", autouse=True)
def slurm():
    subprocess.run([*AS_ROOT, SCRIPT, "start"], check=True)
    yield
    subprocess.run([*AS_ROOT, SCRIPT, "stop"], check=True)


def submitted(workspace):
    command = ["squeue", "--noheader", "--states=all", "--sort=i", "--format=%i|%T|%m|%j %k|%Z"]
    jobs = (Job(*line.split("|")) for line in subprocess.check_output(command, text=True).splitlines())
    return [job for job in jobs if Path(job.folder) == workspace.folder]


def megabytes(job):
    return float(job.memory[:-1]) * {"M": 1, "G": 1024}[job.memory[-1]]


def run_with_a_cancelled_job(workspace, *arguments):
    with BackgroundRun(workspace, *arguments, *EAGER) as run:
        assert run.wait_until(lambda: stores(workspace)), run.output
        victim = next(job for job in submitted(workspace) if "extract" in job.name and job.state == "RUNNING")
        finished = stores(workspace)
        subprocess.run(["scancel", victim.id], check=True)
        assert run.succeeds(), run.output

    jobs = submitted(workspace)
    assert [(job.id, job.state) for job in jobs if job.state != "COMPLETED"] == [(victim.id, "CANCELLED")]
    retry = [job for job in jobs if job.name == victim.name][-1]
    assert retry.state == "COMPLETED"
    assert megabytes(retry) == 2 * megabytes(victim)
    assert finished.items() <= stores(workspace).items()
    assert not [job for job in jobs if "check_disk" in job.name or "fetch_dataset" in job.name]
    print(f"{len(jobs)} jobs; cancelled after {len(finished)} of {len(stores(workspace))} clips")


def test_the_demo_scores_on_slurm_as_it_does_locally_though_a_job_is_cancelled(tmp_path):
    local, cluster = Workspace(tmp_path / "local"), Workspace(tmp_path / "on slurm")
    if os.environ.get("FULL_DEMO"):
        for workspace in local, cluster:
            (workspace.folder / "config.yaml").unlink()
    local.run()

    run_with_a_cancelled_job(cluster, "--profile", "slurm", "--slurm-init-seconds-before-status-checks", 1)

    assert cluster.rows("results/scores.csv") == local.rows("results/scores.csv")
    assert decisions(cluster) == decisions(local)
    assert not cluster.run()


def test_the_generic_profile_unpacks_on_this_host_and_retries_a_cancelled_job(tmp_path, monkeypatch):
    monkeypatch.setenv("ACTIONKERNELS_CACHE", str(tmp_path / "cache"))
    render_demo(tmp_path / "videos", groups=2, clips=1, classes=4)
    archive = shutil.make_archive(tmp_path / "videos", "zip", tmp_path / "videos")
    settings = {"datasets": [{"name": "mine", "source": archive}], "studies": ["sequence_kernels"]}
    local, cluster = Workspace(tmp_path / "local", **settings), Workspace(tmp_path / "cluster", **settings)

    run_with_a_cancelled_job(cluster, "trajectories", "--profile=cluster")

    local.run("trajectories")
    assert {file.name: file.read_bytes() for file in stores(cluster)} == {
        file.name: file.read_bytes() for file in stores(local)
    }
