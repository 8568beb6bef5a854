"""Small encoders, configs, servers and brute-force references for the tests."""

import hashlib
import itertools
import json
import os
import random
import re
import shutil
import socket
import subprocess
import threading
from contextlib import contextmanager
from dataclasses import asdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file

from paddle_ner.cli import main
from paddle_ner.config.loading import load_config
from paddle_ner.config.schema import ModelConfig
from paddle_ner.data.sources import read_examples
from paddle_ner.model.encoder_spec import TransformerSpec
from paddle_ner.runtime.model_spec import ModelSpec
from paddle_ner.text.heads import AttributeSpec, HeadsSpec, LinkSpec, VerdictSpec
from paddle_ner.text.spans import get_verdicts
from paddle_ner.text.vocabulary import Vocabulary

ROOT = Path(__file__).parent.parent
SMALL = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 48}


def get_sample_tokens():
    characters = {
        character for example in read_examples("food-sample", "train") for character in example.text
    }
    return [
        "[PAD]",
        "[CLS]",
        "[SEP]",
        "[UNK]",
        *sorted(character for character in characters if not character.isspace()),
    ]


def save_encoder(directory, tokens=None, **config):
    """Save a small random ERNIE in the published layout. Return PaddleNLP's model."""
    import paddle
    from paddlenlp.transformers import ErnieConfig, ErnieModel

    tokens = tokens or get_sample_tokens()
    config = (
        {"vocab_size": len(tokens), "hidden_act": "relu", "max_position_embeddings": 513} | SMALL | config
    )
    paddle.seed(1)
    model = ErnieModel(ErnieConfig(**config))
    model.eval()
    weights = {f"ernie.{name}": value for name, value in model.state_dict().items()}
    paddle.save(weights, str(directory / "model_state.pdparams"))
    (directory / "config.json").write_text(json.dumps({"model_type": "ernie", **config}))
    (directory / "vocab.txt").write_text("\n".join(tokens) + "\n", encoding="utf-8")
    return model


def create_small_spec(dropout=0.0):
    dropouts = {"hidden_dropout_prob": dropout, "attention_probs_dropout_prob": dropout}
    return TransformerSpec(model_type="bert", vocab_size=30, hidden_act="gelu", **SMALL, **dropouts)


def create_small_network(tags, dropout=0.0, seed=3, kernels=None, heads=None, **settings):
    """Return a network in which every weight is random, including the attention's and the CRF's."""
    import paddle

    from paddle_ner.model.kernels import create_kernels
    from paddle_ner.model.network import Network

    paddle.seed(seed)
    config = ModelConfig(**{"lstm_size": 16, "dropout": dropout} | settings)
    network = Network(config, create_small_spec(dropout), tags, kernels or create_kernels("cpu"), heads)
    for parameter in network.parameters():
        parameter.set_value(parameter + 0.1 * paddle.randn(parameter.shape))
    return network


def create_random_batch(lengths, seed=0):
    """Return a batch for `create_small_network`, with one BIO entity of the first type in each text."""
    import paddle

    from paddle_ner.training.collator import Batch

    rng = np.random.default_rng(seed)
    ids, lengths = Vocabulary(0, 3, 1, 2, {}).pad_batch([rng.integers(4, 30, length) for length in lengths])
    labels = np.zeros((len(lengths), lengths.max()), dtype=np.int64)
    labels[:, 0] = 1
    return Batch(*map(paddle.to_tensor, (ids, lengths, labels)))


def pop_gradients(layer):
    gradients = {name: parameter.grad.numpy() for name, parameter in layer.named_parameters()}
    layer.clear_gradients(set_to_zero=False)
    return gradients


def assert_same_arrays(actual, expected, tolerance=1e-4):
    assert actual.keys() == expected.keys()
    for name, array in expected.items():
        assert np.linalg.norm(actual[name] - array) <= tolerance * (np.linalg.norm(array) + 0.1), name


def get_tiny_overrides(encoder, output_dir):
    return [
        f"model.encoder={encoder}",
        f"output_dir={output_dir}",
        *["model.layers=1", "model.lstm_size=32", "model.dropout=0.1", "model.window=40", "model.overlap=16"],
        *["train.encoder_lr=3e-3", "train.head_lr=1e-2", "train.warmup_steps=10", "train.epochs=1"],
        *["train.device=cpu", "data.test=null"],
    ]


def create_tiny_config(encoder, output_dir, *overrides):
    return load_config("quickstart", [*get_tiny_overrides(encoder, output_dir), *overrides])


@contextmanager
def crash_at_step(step):
    """Make training raise after `step` completed steps, and assert that it does."""
    from paddle_ner.training.trainer import Trainer

    training_step = Trainer.training_step

    def step_or_crash(trainer, instances):
        if trainer.state.step == step:
            raise ZeroDivisionError
        return training_step(trainer, instances)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Trainer, "training_step", step_or_crash)
        yield


def run_failing_command(capsys, *arguments):
    """Run the CLI, assert exit status 2, and return standard error."""
    with pytest.raises(SystemExit) as exit_info:
        main(list(map(str, arguments)))
    stderr = capsys.readouterr().err
    assert exit_info.value.code == 2, stderr
    return stderr


def write_jsonl(path, examples):
    lines = (
        json.dumps({"text": example.text, "label": example.spans}, ensure_ascii=False) for example in examples
    )
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def enumerate_legal_paths(tags, length):
    """Yield every legal path with its spans, by a regular expression that is independent of `TagSet`."""
    entity = r"B(.)(?:I\1)*" if tags.scheme == "BIO" else r"B(.)(?:I\1)*E\1|S."
    for path in itertools.product(range(len(tags)), repeat=length):
        tag_string = "".join(
            role + (entity_type or "-") for role, entity_type in (tags.tags[tag] for tag in path)
        )
        if set(re.sub(entity, "", tag_string)) <= set("O-"):
            yield (
                path,
                [
                    (match.start() // 2, match.end() // 2, match[0][1])
                    for match in re.finditer(entity, tag_string)
                ],
            )


def compute_path_score(tags, transitions, emissions, path):
    states = [tags.start, *path, tags.stop]
    transition_score = sum(
        transitions[previous, following] for previous, following in itertools.pairwise(states)
    )
    return transition_score + sum(emissions[position, tag] for position, tag in enumerate(path))


def find_free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class LocalServer(ThreadingHTTPServer):
    """Serves `files` (path to bytes, or to a status), with the headers that Hugging Face's client needs."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = {}
        self.otherwise = 404
        self.requests = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def publish(self, repository, directory):
        self.files |= {
            f"/{repository}/resolve/main/{path.name}": path.read_bytes() for path in directory.iterdir()
        }


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append(self.path)
        response = self.server.files.get(self.path, self.server.otherwise)
        status, body = (200, response) if isinstance(response, bytes) else (response, b"")
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("X-Repo-Commit", "0" * 40)
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


def require_dependency(is_available, reason):
    """Skip the test if a dependency is missing, or fail it in CI."""
    if not is_available:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def get_isolation_command():
    """Return the prefix that runs a command in a network namespace with only loopback."""
    command = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    can_isolate = shutil.which("unshare") and subprocess.run([*command, "true"]).returncode == 0
    require_dependency(can_isolate, "needs a network namespace and iproute2")
    return command


def generate_varied_texts(count, seed=0):
    """Return sliced and joined reviews with emoji and characters that JSON escapes; some empty, some long."""
    rng = random.Random(seed)
    reviews = [example.text for example in read_examples("food-sample", "train")]
    extras = ["😋", "❤️", " ", "\t", '"', "\\", "蘋果", "ＪＤ", "\u2028", "\x00", "\ufffd", "℃"]
    texts = ["", "烂", " ", "很好。" * 700 + "芒果发霉"]
    while len(texts) < count:
        parts = rng.choices(reviews, k=rng.choice([0, 1, 1, 1, 1, 2, 9]))
        text = "".join(part + rng.choice(extras) for part in parts)
        texts.append(text[rng.randrange(10) :])
    return texts


def assert_same_predictions(actual, texts, tagger):
    """`actual` is parsed JSON, from any interface."""
    expected = tagger.predict(texts)
    assert any(expected)
    assert [prediction["text"] for prediction in actual] == texts
    for prediction, entities in zip(actual, expected, strict=True):
        records = [asdict(entity) | {"score": pytest.approx(entity.score, abs=1e-4)} for entity in entities]
        records = [record | json.loads(json.dumps(record.pop("attributes", {}))) for record in records]
        assert prediction["entities"] == records
        for name, probability in get_verdicts(entities).items():
            assert prediction[name] == pytest.approx(probability, abs=1e-4)


def create_random_heads():
    """Return two heads of each kind for the types of `save_random_model`."""
    rng = np.random.default_rng(0)
    return HeadsSpec(
        attributes=[
            AttributeSpec(
                name="类", values=["a", "b", "c"], values_by_type={"x": ["a", "c"], "水果": ["b", "c"]}
            ),
            AttributeSpec(name="flag", values=[False, True], values_by_type={"x": [False, True]}),
        ],
        links=[
            LinkSpec(name=name, source_types=["x"], target_types=types, bias=rng.normal(0, 9, 48).tolist())
            for name, types in (("to", ["水果"]), ("any", ["x", "水果"]))
        ],
        verdicts=[VerdictSpec(name="z", scale=0.3, bias=-1.5), VerdictSpec(name="y", scale=0.1)],
    )


def save_random_model(directory, heads=None, **settings):
    """Save a model of any architecture, whose random transitions often override the emissions."""
    from paddle_ner.model.network import get_weights

    config = ModelConfig(**{"lstm_size": 16, "window": 30, "overlap": 8} | settings)
    spec = ModelSpec(
        model=config,
        types=["x", "水果"],
        heads=heads or HeadsSpec(),
        architecture=create_small_spec(),
        vocabulary=Vocabulary(
            0, 3, 1, 2, {character: 4 + ord(character) % 26 for character in get_sample_tokens()[4:]}
        ),
    )
    weights = get_weights(create_small_network(spec.tags, heads=heads, **config.model_dump()))
    if "decoder.transitions" in weights:
        weights["decoder.transitions"] *= 10
    directory.mkdir()
    save_file(weights, directory / "weights.safetensors")
    spec.write(directory)
    return directory
