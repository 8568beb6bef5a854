"""Finding and loading pretrained encoders."""

import json
import os
import pickle
import shutil
from pathlib import Path

import numpy as np
import paddle
import pytest

from paddle_ner import UserError
from paddle_ner.config.schema import ModelConfig
from paddle_ner.errors import UnreachableError
from paddle_ner.model.hubs import find_encoder, get_published_encoders
from paddle_ner.model.kernels import create_kernels
from paddle_ner.model.pretrained import PretrainedInitializer
from paddle_ner.model.transformer_encoder import TransformerEncoder
from paddle_ner.model.weight_files import read_weights
from tests.helpers import require_dependency, save_encoder

IDS = np.array([[1, 9, 17, 30, 5, 2], [1, 12, 2, 0, 0, 0]])


def load_encoder(name, **settings):
    pretrained = PretrainedInitializer.from_files(
        find_encoder(str(name)), ModelConfig(encoder=str(name), **settings)
    )
    encoder = TransformerEncoder(pretrained.spec, create_kernels("cpu"))
    pretrained.initialize_weights(encoder)
    encoder.eval()
    return encoder, pretrained.vocabulary


def compute_states(encoder, ids=IDS):
    attention_mask = paddle.to_tensor((ids > 0).astype("float32"))
    return encoder(paddle.to_tensor(ids), attention_mask).numpy()[ids > 0]


def test_loads_ernie_1_with_published_layout_and_vocabulary(tmp_path, public_data):
    tokens = (public_data / "ernie-1.0-vocab.txt").read_text(encoding="utf-8").removesuffix("\n").split("\n")
    reference = save_encoder(tmp_path, tokens, vocab_size=18000)
    encoder, vocabulary = load_encoder(tmp_path)
    ids, _ = vocabulary.pad_batch([vocabulary.encode("蘋果Ｊ")])
    assert [tokens[index] for index in ids[0]] == ["[CLS]", "苹", "果", "j", "[SEP]"]
    np.testing.assert_allclose(
        compute_states(encoder, ids), reference(paddle.to_tensor(ids))[0].numpy()[0], atol=1e-5
    )


@pytest.mark.parametrize("config", [{}, {"hidden_act": "gelu", "use_task_id": True}], ids=["1.0", "3.0"])
@pytest.mark.parametrize("layers", [1, 2])
def test_truncated_encoder_matches_paddlenlp_forward_pass(tmp_path, config, layers):
    reference = save_encoder(tmp_path, initializer_range=0.2, **config)
    expected = reference(paddle.to_tensor(IDS), output_hidden_states=True, return_dict=True).hidden_states
    encoder, _ = load_encoder(tmp_path, layers=layers)
    np.testing.assert_allclose(compute_states(encoder), expected[layers].numpy()[IDS > 0], atol=1e-4)


def test_loads_paddlenlp_2_directory_layout(encoder, tmp_path):
    directory = Path(shutil.copytree(encoder, tmp_path / "old"))
    config = json.loads((directory / "config.json").read_text())
    del config["model_type"]
    (directory / "config.json").unlink()
    wrapped = {"init_class": "ErnieForMaskedLM", "init_args": [config | {"init_class": "ErnieModel"}]}
    (directory / "model_config.json").write_text(json.dumps(wrapped))
    assert np.array_equal(
        compute_states(load_encoder(directory)[0]), compute_states(load_encoder(encoder)[0])
    )


def test_bert_base_chinese_matches_transformers():
    try:
        encoder, vocabulary = load_encoder("google-bert/bert-base-chinese")
    except UnreachableError as error:
        require_dependency(False, str(error))
    ids, _ = vocabulary.pad_batch([vocabulary.encode("苹果")])
    assert ids.tolist() == [[101, 5741, 3362, 102]]
    np.testing.assert_allclose(compute_states(encoder, ids)[1, :3], [0.53316, -0.00015, -0.83512], atol=2e-5)


@pytest.mark.parametrize("name", ["embeddings.layer_norm.weight", "encoder.layers.1.norm2.bias"])
def test_rejects_missing_weight(encoder, tmp_path, name):
    directory = Path(shutil.copytree(encoder, tmp_path / "incomplete"))
    weights = paddle.load(str(directory / "model_state.pdparams"))
    del weights[f"ernie.{name}"]
    paddle.save(weights, str(directory / "model_state.pdparams"))
    with pytest.raises(UserError, match=f"lacks 1 .*{name.removeprefix('encoder.')}"):
        load_encoder(directory)


@pytest.mark.parametrize(
    ("settings", "message"), [({"layers": 3}, "only 2"), ({"window": 600}, "at most 511")]
)
def test_rejects_settings_beyond_encoder_limits(encoder, settings, message):
    with pytest.raises(UserError, match=message):
        load_encoder(encoder, **settings)


@pytest.mark.parametrize("name", ["torch_zip.bin", "torch_legacy.bin"])
def test_reads_pytorch_files_without_pytorch(name):
    """Both were written by torch.save, from views and casts of arange(12).reshape(3, 4)."""
    actual = read_weights(Path(__file__).parent / "fixtures" / name)
    base = np.arange(12).reshape(3, 4)
    expected = {
        "matrix": base,
        "transposed": base.T,
        "row": base[1],
        "half": base,
        "brain": base,
        "ids": base[0, :3],
    }
    assert {key: value.astype(int).tolist() for key, value in actual.items()} == {
        key: value.tolist() for key, value in expected.items()
    }


@pytest.mark.parametrize("name", ["model_state.pdparams", "pytorch_model.bin"])
def test_weight_file_cannot_run_code(tmp_path, name):
    class CreatesDirectory:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (tmp_path / name).write_bytes(pickle.dumps({"weight": CreatesDirectory()}))
    with pytest.raises(UserError, match="would run"):
        read_weights(tmp_path / name)
    assert not (tmp_path / "ran").exists()


def test_encoders_of_papers_are_known_by_name():
    published = get_published_encoders()
    assert {"ernie-1.0", "ernie-3.0-base-zh", "bert-base-chinese", "roberta-wwm-ext"} <= published.keys()
    assert published["ernie-1.0"].config["hidden_act"] == "relu"
    assert all(
        published_encoder.weights_url.startswith("https://") for published_encoder in published.values()
    )
    with pytest.raises(UserError, match=r"Did you mean ernie-1\.0\?") as error:
        find_encoder("ernie1.0")
    assert not isinstance(error.value, UnreachableError)


@pytest.mark.parametrize("name", ["ernie-1.0", "ernie-3.0-nano-zh", "roberta-wwm-ext"])
def test_published_config_builds_working_encoder(encoder, name):
    files = find_encoder(str(encoder))._replace(config=get_published_encoders()[name].config)
    model = TransformerEncoder(
        PretrainedInitializer.from_files(files, ModelConfig(layers=1)).spec, create_kernels("cpu")
    )
    assert compute_states(model).shape == (9, files.config["hidden_size"])
