"""One table of commands against one table of cases: no command loses a file."""

import itertools
import os
import shutil
import signal
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

import pytest

from paddle_ner import UserError
from paddle_ner.cli import main
from paddle_ner.storage.outputs import DirectoryLayout, open_output_directory, open_output_file
from tests.helpers import ROOT, run_failing_command


class Command(NamedTuple):
    template: str  # {} is the output
    output: str
    inputs: tuple[str, ...]  # the first is also named in `template`
    main_file: str = ""  # inside the output, if that is a directory
    overwrite: str = "--overwrite"

    def format_arguments(self, output=None, *, overwrite=False):
        return f"{self.template.format(output or self.output)} {self.overwrite * overwrite}".split()

    @property
    def main_path(self):
        return Path(self.output, self.main_file)


TAGGER = "-m onnx_export --words words.txt"
TAGGER_INPUTS = ("words.txt", "onnx_export/model.onnx", "onnx_export/vocabulary.json")
RUN = "-c tiny.yml -o train.epochs=1 data.train=train.jsonl output_dir={}"
COMMANDS = {
    "predict": Command(f"predict {TAGGER} -i in.csv --out {{}}", "out.csv", ("in.csv", *TAGGER_INPUTS)),
    "uncertain": Command(
        f"predict {TAGGER} -i in.csv --to doccano --out {{}}", "out.jsonl", ("in.csv", *TAGGER_INPUTS)
    ),
    "convert": Command("convert dev.jsonl --to conll --out {}", "out.conll", ("dev.jsonl",)),
    "eval": Command(
        f"eval {TAGGER} dev.jsonl --html {{}}", "out.html", ("dev.jsonl", *TAGGER_INPUTS), overwrite=""
    ),
    "report": Command(f"report {TAGGER} -i in.csv --out {{}}", "out", ("in.csv",), "findings.csv", ""),
    "export": Command("export -m finished --dev dev.jsonl --out {}", "out", ("dev.jsonl",), "export.json"),
    "train": Command(f"train {RUN}", "out", ("train.jsonl",), "best/metrics.json"),
    "distill": Command(
        f"distill {RUN} distill.teacher=finished distill.width=8",
        "out",
        ("train.jsonl",),
        "best/metrics.json",
    ),
}


def parametrize_commands(is_directory=None):
    names = [name for name, command in COMMANDS.items() if is_directory in (None, bool(command.main_file))]
    return pytest.mark.parametrize("command", map(COMMANDS.get, names), ids=names)


@pytest.fixture(autouse=True)
def _enter_project(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "tests/fixtures/release_1", tmp_path / "project"))
    Path("in.csv").write_text("店铺,评论\n甲店,京东买的芒果发霉了\n", encoding="utf-8")
    Path("words.txt").write_text("榴莲 FRU\n", encoding="utf-8")


def read_tree(directory="."):
    return {path.as_posix(): path.is_file() and path.read_bytes() for path in Path(directory).rglob("*")}


def write_file(path, content=b'{"text": "mine", "label": []}\n'):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


@pytest.fixture
def assert_rejected(capsys):
    def run_and_compare(arguments, message):
        expected = read_tree()
        assert message in run_failing_command(capsys, *arguments)
        assert read_tree() == expected

    return run_and_compare


@parametrize_commands(is_directory=False)
@pytest.mark.parametrize("link", [None, os.symlink, os.link])
def test_file_is_never_an_input(command, link, assert_rejected):
    for index, path in enumerate(command.inputs):
        output = f"{index}{command.output}" if link else path
        if link:
            link(path, output)
        assert_rejected(command.format_arguments(output, overwrite=True), "is an input")


@parametrize_commands(is_directory=True)
def test_directory_never_holds_an_input(command, assert_rejected):
    main(command.format_arguments())
    # A report's directory is shared with the user's files, so only its own files are outputs.
    path = command.main_path if command is COMMANDS["report"] else command.main_path.with_name("mine.jsonl")
    shutil.copyfile(command.inputs[0], path)
    command = command._replace(template=command.template.replace(command.inputs[0], str(path)))
    assert_rejected(command.format_arguments(overwrite=True), " input")


@parametrize_commands()
def test_foreign_file_is_not_replaced(command, assert_rejected):
    if command is COMMANDS["eval"]:  # which replaces any .html file
        command = command._replace(output="out.jsonl")
    write_file(command.main_path)
    assert_rejected(command.format_arguments(overwrite=bool(command.main_file)), command.output)


@parametrize_commands(is_directory=False)
def test_file_of_an_output_directory_is_not_replaced(command, assert_rejected):
    main(COMMANDS["report"].format_arguments("report"))
    assert_rejected(command.format_arguments("report/report.html", overwrite=True), "part of the output")


@parametrize_commands(is_directory=True)
def test_only_files_in_the_manifest_are_deleted(command):
    main(command.format_arguments())
    paths = [
        write_file(Path(command.output, name)) for name in ("notes.txt", "best/mine.jsonl", "vdl/old.log")
    ]
    main(command.format_arguments(overwrite=True))
    assert all(b"mine" in path.read_bytes() for path in paths)


@parametrize_commands()
def test_locked_output_is_rejected(command, assert_rejected):
    output = Path(command.output)
    layout = DirectoryLayout("test", ())
    with open_output_directory(output, layout) if command.main_file else open_output_file(output, ()):
        assert_rejected(command.format_arguments(overwrite=True), "Another process is writing")


@parametrize_commands()
def test_replaced_file_keeps_its_mode_and_symlink(command):
    main(command.format_arguments())
    assert stat.S_IMODE(command.main_path.stat().st_mode) == stat.S_IMODE(Path("in.csv").stat().st_mode)
    target = command.main_path.rename("target" + command.main_path.suffix).resolve()
    command.main_path.symlink_to(target)
    target.chmod(0o600)
    os.utime(target, (0, 0))
    main(command.format_arguments(overwrite=bool(command.main_file)))
    assert command.main_path.is_symlink()
    assert target.stat().st_mtime > 0
    assert stat.S_IMODE(target.stat().st_mode) == 0o600
    assert not [path for path in Path().rglob(".*") if path.suffix in (".partial", ".commit", ".journal")]


@parametrize_commands(is_directory=True)
def test_symlinked_directory_is_written_through(command):
    Path(command.output).symlink_to("target")
    main(command.format_arguments())
    assert Path(command.output).is_symlink()
    assert Path("target", command.main_file).is_file()


@parametrize_commands(is_directory=False)
def test_pipe_is_written_through(command):
    main(command.format_arguments())
    expected = command.main_path.read_bytes()
    command.main_path.unlink()
    os.mkfifo(command.output)
    with ThreadPoolExecutor(1) as pool:
        actual = pool.submit(command.main_path.read_bytes)
        try:
            main(command.format_arguments())
        finally:
            os.close(os.open(command.output, os.O_RDWR))  # releases the reader if nothing was written
    assert actual.result() == expected
    assert command.main_path.is_fifo()


def test_redirected_standard_output_is_appended_to():
    main(COMMANDS["convert"].format_arguments())
    Path("stdout").symlink_to("/dev/stdout")  # a regression then replaces this link, and not the system's
    with write_file("log", b"earlier\n").open("ab") as stream:
        arguments = COMMANDS["convert"].format_arguments("stdout")
        subprocess.run([sys.executable, "-m", "paddle_ner", *arguments], stdout=stream, check=True)
    assert Path("log").read_bytes() == b"earlier\n" + Path("out.conll").read_bytes()


@pytest.mark.parametrize(
    "arguments",
    [
        "predict in.csv --out in.csv --overwrite",
        "predict --out in.csv --overwrite < in.csv",
        "predict --out in.csv < <(cat in.csv)",
    ],
)
def test_predict_keeps_an_input_that_is_not_named_with_its_flag(arguments):
    expected = read_tree()
    process = subprocess.run(["bash", "-c", f'"$0" -m paddle_ner {arguments}', sys.executable])
    assert process.returncode == 2
    assert read_tree() == expected


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "tsv", "xlsx", "parquet", "txt"])
def test_predict_replaces_its_earlier_output(suffix):
    main(["predict", "天猫的苹果", "--out", f"out.{suffix}"])
    earlier = Path(f"out.{suffix}").read_bytes()
    main(COMMANDS["predict"].format_arguments(f"out.{suffix}"))
    assert Path(f"out.{suffix}").read_bytes() != earlier


@pytest.mark.parametrize("name", ["predict", "uncertain", "convert"])
def test_labels_are_replaced_only_with_overwrite(name, assert_rejected):
    corrected = '{"text": "芒果", "entities": [{"start": 0, "end": 2, "type": "FRU"}]}\n'.encode()
    path = write_file("labels.jsonl", corrected)
    assert_rejected(COMMANDS[name].format_arguments(path), "--overwrite")
    main(COMMANDS[name].format_arguments(path, overwrite=True))
    assert path.read_bytes() != corrected


@pytest.mark.parametrize("teacher", ["finished", "finished/best"])
def test_student_never_replaces_its_teacher(teacher, assert_rejected):
    arguments = ["distill", "--overwrite", *RUN.format("finished").split(), f"distill.teacher={teacher}"]
    assert_rejected(arguments, "is an input")


def test_training_keeps_a_foreign_visualdl_log():
    path = write_file("out/vdl/vdlrecords.1.log")
    main(COMMANDS["train"].format_arguments())
    assert b"mine" in path.read_bytes()


def test_manifest_cannot_name_a_file_outside_its_directory(assert_rejected):
    write_file("out/.paddle_ner.export.json", b'{"files": ["../in.csv"]}')
    assert_rejected(COMMANDS["export"].format_arguments(overwrite=True), "not a path inside")


OLD_FILES = {"a": b"old", "nested/b": b"old", "obsolete/c": b"old"}
NEW_FILES = {"a": b"new", "nested/b": b"new", "d": b"new"}
LAYOUT = DirectoryLayout("test", ())


def commit_files(directory, files):
    with (
        open_output_directory(directory, LAYOUT) as output,
        output.write(output.file_names) as staging_directory,
    ):
        for name, content in files.items():
            write_file(staging_directory / name, content)


def read_files(directory):
    paths = (path for path in directory.rglob("[!.]*") if path.is_file())
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in paths}


@pytest.mark.parametrize("error", [KeyboardInterrupt, OSError])
def test_interrupt_at_any_rename_leaves_one_whole_version(monkeypatch, error):
    """An OSError skips the immediate recovery, as a kill does, so the next command must finish the commit."""
    rename_count = len(NEW_FILES) + 2  # with the commit point and the manifest
    for failing_index in range(rename_count + 1):
        directory, call_indices = Path(f"out{failing_index}"), itertools.count()
        commit_files(directory, OLD_FILES)

        def rename_or_fail(
            source, target, failing_index=failing_index, indices=call_indices, rename=os.replace
        ):
            if next(indices) == failing_index:
                raise error
            rename(source, target)

        with monkeypatch.context() as patch:
            patch.setattr(os, "rename", rename_or_fail)
            patch.setattr(os, "replace", rename_or_fail)
            with pytest.raises(error) if failing_index < rename_count else nullcontext():
                commit_files(directory, NEW_FILES)
        with open_output_directory(directory, LAYOUT) if error is OSError else nullcontext():
            assert read_files(directory) == (NEW_FILES if failing_index else OLD_FILES)


def test_new_file_name_never_replaces_a_foreign_file():
    commit_files(Path("out"), OLD_FILES)
    write_file("out/d", b"mine")
    with pytest.raises(UserError, match="is not part of"):
        commit_files(Path("out"), NEW_FILES)
    assert read_files(Path("out")) == OLD_FILES | {"d": b"mine"}


@pytest.mark.parametrize("name", ["predict", "report"])
@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGHUP])
def test_termination_deletes_the_copy_of_standard_input(name, signal_number):
    temporary_directory = Path("temporary").absolute()
    temporary_directory.mkdir()
    with subprocess.Popen(
        [sys.executable, "-m", "paddle_ner", name, "-i", "-", "--out", "out"],
        stdin=subprocess.PIPE,
        env=os.environ | {"TMPDIR": str(temporary_directory)},
        preexec_fn=lambda: signal.signal(signal_number, signal.SIG_DFL),  # the tests may run under nohup
    ) as process:
        while not any(temporary_directory.glob("*/*")):
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(signal_number)
        assert process.wait(60) == 128 + signal_number
    assert not any(temporary_directory.iterdir())
    assert not Path("out").exists()
