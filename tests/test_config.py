"""Loading and validation of configs and overrides."""

import re

import pytest

from paddle_ner import UserError
from paddle_ner.config.loading import CONFIG_DIRECTORY, get_config_keys, load_config
from tests.helpers import ROOT


def load_config_text(tmp_path, text, *overrides, encoding="utf-8"):
    path = tmp_path / "mine.yml"
    path.write_bytes(text.encode(encoding))
    return load_config(str(path), overrides)


def test_only_food_config_declares_fallbacks():
    names = [path.stem for path in CONFIG_DIRECTORY.glob("*.yml") if path.stem != "base"]
    assert [name for name in names if load_config(name, ["data.train=x"]).stand_ins] == ["food"]
    assert load_config("food").model.encoder == "ernie-1.0"


def test_paper_configs_have_published_hyperparameters():
    weibo, multiconer = load_config("weibo"), load_config("multiconer")
    assert (weibo.train.encoder_lr, weibo.train.head_lr, weibo.train.crf_lr) == (3e-5, 2e-5, 2e-2)
    assert (weibo.model.lstm_size, weibo.model.attention, weibo.train.adversarial.method) == (
        768,
        "paper",
        "fgm",
    )
    assert (multiconer.train.epochs, multiconer.train.batch_size, multiconer.train.encoder_lr) == (
        58,
        4,
        1e-5,
    )
    assert multiconer.train.rdrop_alpha > 0


def test_parses_overrides_as_yaml_except_paths():
    overrides = ["train.head_lr=1e-3", "data.train=[a=1.jsonl, b]", "data.test=", "model.scheme=bioes"]
    config = load_config("food", [*overrides, "output_dir=2024-01-01", "train.adversarial={method: PGD}"])
    assert (config.train.head_lr, config.data.train, config.data.test) == (1e-3, ["a=1.jsonl", "b"], [])
    assert (config.model.scheme, config.output_dir, config.train.adversarial.method) == (
        "BIOES",
        "2024-01-01",
        "pgd",
    )


def test_overridden_or_inherited_value_has_no_fallback(tmp_path):
    assert "model.encoder" not in load_config("food", ["model.encoder=ernie-1.0"]).stand_ins
    assert "model.encoder" not in load_config("food", ["model={encoder: ernie-1.0}"]).stand_ins
    assert load_config_text(tmp_path, "base: food").stand_ins == {}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk", "utf-16"])
def test_inherits_base_config_in_any_encoding(tmp_path, encoding):
    config = load_config_text(
        tmp_path, "base: weibo\r\nmodel:\r\ndata:\r\n  train: 评论数据.txt\r\n", encoding=encoding
    )
    assert (config.data.train, config.data.dev, config.output_dir) == (
        ["评论数据.txt"],
        ["weibo"],
        "output/mine",
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("base: food\ntrain:\n  epoch: 3", r"line 3: unknown key train.epoch. Did you mean train.epochs\?"),
        ("base: food\nepochs: 3", r"line 2: .*Did you mean train.epochs\?"),
        ("base: food\ntrain:\n  epochs: 0", "line 3: train.epochs cannot be 0"),
        ("base: food\ntrain:\n  head_lr: .nan", "line 3: train.head_lr"),
        ("base: food\nmodel:\n  attention: yes please", "line 3: .*'paper', 'self' or 'none'"),
        ("base: food\nmodel:\n  window: 20", "exceeds half"),
        ("base: food\ntrain:\n  seed: 1\n  seed: 2", "line 4: train.seed is set twice"),
        ("base: food\ntrain: 3", "line 2: expected settings"),
        ("base: mine.yml", "its own base"),
        ("base: nothing.yml", "No config"),
        ("train: [", "not valid YAML"),
        ("data: {train: !!python/name:os.getcwd }", "not valid YAML"),
        ("", "data.train: Field required"),
    ],
)
def test_config_errors_include_location(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        load_config_text(tmp_path, text)


@pytest.mark.parametrize(
    ("override", "message"), [("model.layer=2", "model.layers"), ("epochs", "key=value")]
)
def test_rejects_invalid_override(override, message):
    with pytest.raises(UserError, match=message):
        load_config("food", [override])


@pytest.mark.parametrize("override", ["epochs", "model.layer=2", "train.epochs=0", "train.epochs=["])
@pytest.mark.parametrize(("options", "label"), [({}, "override"), ({"override_label": "-o"}, "-o")])
def test_override_errors_start_with_override_label(override, options, label):
    with pytest.raises(UserError, match="^" + re.escape(f"{label} {override}")):
        load_config("food", [override], **options)


def test_documented_keys_match_schema():
    page = (ROOT / "docs" / "configuration.md").read_text(encoding="utf-8").partition("## Keys")[2]
    assert set(re.findall(r"^\| `([a-z_.]+)` \|", page, re.MULTILINE)) == set(get_config_keys())
