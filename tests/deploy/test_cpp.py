"""The C++ client, built by its own script against the wheel's libpaddle.so, and compared with Python."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import paddle
import pytest

import paddle_ner
from paddle_ner.export.run import export_model
from paddle_ner.runtime.loading import BUNDLED_MODEL
from tests.helpers import (
    ROOT,
    assert_same_predictions,
    create_random_heads,
    generate_varied_texts,
    require_dependency,
    save_random_model,
)

CPP_DIRECTORY = ROOT / "deploy" / "cpp"


def build_client(directory, *options):
    """Build against symlinks to the wheel in the SDK's layout. The wheel's library also needs libpython."""
    paddle_directory, python_library_directory = (
        Path(paddle.__file__).parent,
        Path(sysconfig.get_config_var("LIBDIR")),
    )
    libpython = python_library_directory / sysconfig.get_config_var("LDLIBRARY")
    require_dependency(
        sys.platform == "linux" and libpython.suffix == ".so", "needs Linux and a shared libpython"
    )
    require_dependency(shutil.which("cmake") and shutil.which("c++"), "needs CMake and a C++ compiler")
    require_dependency(Path("/usr/include/nlohmann/json.hpp").exists(), "needs nlohmann-json3-dev")
    require_dependency(Path("/usr/include/openssl/evp.h").exists(), "needs libssl-dev")
    for link, target in {
        "paddle/include/paddle_inference_api.h": Path(__file__).with_name("paddle_inference_api.h"),
        "paddle/lib/libpaddle_inference.so": paddle_directory / "base" / "libpaddle.so",
        "third_party/install/base/lib": paddle_directory / "base",
        "third_party/install/libs/lib": paddle_directory / "libs",
        "third_party/install/python/lib": python_library_directory,
    }.items():
        (directory / "sdk" / link).parent.mkdir(parents=True, exist_ok=True)
        (directory / "sdk" / link).symlink_to(target)
    linker_option = f"-DCMAKE_CXX_STANDARD_LIBRARIES=-Wl,--no-as-needed {libpython}"
    environment = os.environ | {"BUILD_DIR": str(directory / "build")}
    subprocess.run(
        [CPP_DIRECTORY / "build.sh", directory / "sdk", linker_option, *options], env=environment, check=True
    )
    return environment


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    return build_client(tmp_path_factory.mktemp("cpp"), "-DWITH_GPU=ON", "-DCMAKE_CXX_FLAGS=-Werror")


@pytest.fixture
def run_client(environment):
    def run_client(directory, content, *flags):
        process = subprocess.run(
            [CPP_DIRECTORY / "run.sh", directory, *flags], input=content, env=environment, capture_output=True
        )
        return (
            process.returncode,
            [json.loads(line) for line in process.stdout.split(b"\n")[:-1]],
            process.stderr.decode(),
        )

    return run_client


def test_bundled_model_matches_python(run_client, tmp_path):
    texts = generate_varied_texts(300)
    export_model(BUNDLED_MODEL, tmp_path / "out", "paddle")
    exit_code, predictions, _ = run_client(tmp_path / "out", "".join(f"{text}\n" for text in texts).encode())
    assert exit_code == 0
    assert_same_predictions(predictions, texts, paddle_ner.load(BUNDLED_MODEL))


def test_trained_model_matches_python(run_client, trained, exported):
    texts = generate_varied_texts(1500)
    exit_code, predictions, stderr = run_client(
        exported("paddle"), "".join(f"{text}\n" for text in texts).encode()
    )
    assert (exit_code, stderr) == (0, "")
    assert_same_predictions(predictions, texts, paddle_ner.load(trained))


@pytest.mark.parametrize(
    "settings",
    [
        {"scheme": "BIOES", "overlap": 7},
        {"decoder": "softmax", "overlap": 0},
        {},
        {"heads": create_random_heads()},
    ],
)
def test_random_models_match_python_on_crlf_input_with_bom(run_client, tmp_path, settings):
    export_model(save_random_model(tmp_path / "source", **settings), tmp_path / "out", "paddle")
    texts = [*generate_varied_texts(150, seed=1), "芒果"]
    exit_code, predictions, _ = run_client(
        tmp_path / "out", "\r\n".join(texts).encode("utf-8-sig"), "--threads", "1"
    )
    assert exit_code == 0
    assert_same_predictions(predictions, texts, paddle_ner.load(tmp_path / "source"))


@pytest.mark.parametrize(
    "invalid_bytes",
    ["芒果".encode("gbk"), b"\xe8\x8a", b"\xc0\xaf", b"\xed\xa0\xbd", b"\xf4\x90\x80\x80", b"\x80"],
    ids=repr,
)
def test_rejects_invalid_utf8_after_writing_preceding_lines(run_client, exported, invalid_bytes):
    exit_code, predictions, stderr = run_client(
        exported("paddle"), b"\n" * 5000 + b"ok\n" + invalid_bytes + b"\nok\n"
    )
    assert (exit_code, len(predictions)) == (2, 5001)
    assert "line 5002: invalid UTF-8" in stderr


def test_flushes_each_prediction_while_stdin_is_open(environment, exported):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(
        ["timeout", "60", CPP_DIRECTORY / "run.sh", exported("paddle")], env=environment, **pipes
    ) as process:
        for text in ("芒果发霉了", "很好"):
            process.stdin.write(f"{text}\n".encode())
            process.stdin.flush()
            assert json.loads(process.stdout.readline())["text"] == text


@pytest.mark.parametrize("file_name", ["inference.pdiparams", "inference.json", "vocabulary.json"])
def test_rejects_file_with_32_kb_zeroed(run_client, exported, tmp_path, file_name):
    path = shutil.copytree(exported("paddle"), tmp_path / "copy") / file_name
    byte_count = path.stat().st_size
    zero_count = min(32 * 1024, byte_count)
    with path.open("rb+") as stream:
        stream.seek((byte_count - zero_count) // 2)
        stream.write(bytes(zero_count))
    exit_code, predictions, stderr = run_client(path.parent, "芒果发霉了\n".encode())
    assert (exit_code, predictions) == (2, [])
    assert f"{path} is corrupt: its SHA-256 differs" in stderr


def test_loads_export_without_checksums(run_client, trained, exported, tmp_path):
    path = shutil.copytree(exported("paddle"), tmp_path / "copy") / "model.json"
    spec = json.loads(path.read_bytes())
    del spec["checksums"]
    path.write_text(json.dumps(spec))
    exit_code, predictions, _ = run_client(path.parent, "芒果发霉了\n".encode())
    assert exit_code == 0
    assert_same_predictions(predictions, ["芒果发霉了"], paddle_ner.load(trained))


def test_rejects_invalid_model_option_or_input(run_client, trained, exported, tmp_path):
    truncated, newer = (
        shutil.copytree(exported("paddle"), tmp_path / name) for name in ("truncated", "newer")
    )
    os.truncate(truncated / "inference.pdiparams", 100)
    (newer / "model.json").write_text('{"format_version": 99}')
    for arguments, message in [
        ((trained / "best", b""), "not a Paddle export"),
        ((exported("onnx"), b""), "not a Paddle export"),
        ((tmp_path, b""), "cannot be read"),
        ((truncated, b""), "Copy it again"),
        ((newer, b""), "Upgrade"),
        ((exported("paddle"), b"", "--threads", "two"), "usage"),
        ((exported("paddle"), b"a" * 2_000_001), "line 1: the text has more than"),
    ]:
        exit_code, predictions, stderr = run_client(*arguments)
        assert (exit_code, predictions) == (2, [])
        assert message in stderr
