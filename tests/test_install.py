"""The README's install command, run outside the checkout. It downloads packages: `make test-install`."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.helpers import ROOT

pytestmark = pytest.mark.install

UV = ROOT / "tools/uv.sh"


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    directory = tmp_path_factory.mktemp("dist")
    subprocess.run([UV, "build", "--quiet", "--wheel", "--out-dir", directory, ROOT], check=True)
    return next(directory.glob("*.whl"))


@pytest.fixture
def project(tmp_path):
    directory = shutil.copytree(ROOT / "tests/fixtures/release_1", tmp_path / "project")
    (directory / "in.csv").write_text("店铺,评论\n甲店,芒果发霉了\n", encoding="utf-8")
    return directory


def install_tool(source, python, project):
    """Install `source`, and return a function that runs its `paddle-ner` in `project`."""
    directories = {
        "UV_TOOL_DIR": str(project.parent / "tools"),
        "UV_TOOL_BIN_DIR": str(project.parent / "bin"),
    }
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | directories
    # From the checkout, where .python-version lets pyenv provide 3.12.
    subprocess.run(
        [UV, "tool", "install", "-q", "--python", python, source], env=environment, cwd=ROOT, check=True
    )

    def run_command(arguments, status=0):
        command = [Path(directories["UV_TOOL_BIN_DIR"], "paddle-ner"), *arguments.split()]
        process = subprocess.run(command, env=environment, cwd=project, capture_output=True, text=True)
        assert process.returncode == status, process.stderr
        assert "Warning" not in process.stderr
        return process

    return run_command


def assert_tags_and_reports(run_command, project):
    process = run_command("predict 京东买的芒果发霉了")
    assert [entity["text"] for entity in json.loads(process.stdout)["entities"]] == ["京东", "芒果", "发霉"]
    assert process.stderr == ""
    run_command("report -i in.csv --out report")
    assert "甲店" in (project / "report/findings.csv").read_text(encoding="utf-8")


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_package_tags_reports_and_trains(wheel, project, source):
    run_command = install_tool(wheel if source == "wheel" else f"git+{ROOT.as_uri()}", "3.12", project)
    assert_tags_and_reports(run_command, project)
    overrides = "model.encoder=encoder model.layers=1 model.window=16 model.overlap=4 train.epochs=1"
    run_command(f"train -c quickstart -o {overrides} train.augment.mentions=0.1 train.augment.words=food")
    metrics = json.loads((project / "output/quickstart/metrics.json").read_bytes())
    assert metrics["texts"]["train"] == 700


def test_python_3_14_tags_and_reports_without_paddle(wheel, project):
    run_command = install_tool(wheel, "3.14", project)
    assert_tags_and_reports(run_command, project)
    run_command("eval food-sample --html errors.html")
    for arguments in (
        "train -c tiny.yml",
        "export --out export",
        "predict -m finished 芒果",
        "check dev.jsonl --encoder encoder",
    ):
        assert "Python 3.12" in run_command(arguments, status=2).stderr


def test_pip_on_python_3_15_names_the_supported_versions(wheel, tmp_path):
    subprocess.run(
        [UV, "venv", "--quiet", "--seed", "--no-project", "--python", "3.15", tmp_path], check=True
    )
    process = subprocess.run([tmp_path / "bin/pip", "install", wheel], capture_output=True, text=True)
    assert process.returncode != 0
    assert ">=3.12" in process.stderr
    assert "<3.15" in process.stderr
