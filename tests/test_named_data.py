"""The named data sets and their downloads."""

import hashlib
import json
import socket

import pytest

from paddle_ner import UserError
from paddle_ner.data.public_files import PublicFile
from paddle_ner.data.review_sets import FOOD_DIRECTORY
from paddle_ner.data.sources import read_examples
from paddle_ner.data.splits import get_entity_types
from paddle_ner.errors import UnreachableError

CONTENT = "芒0\tB-FRU\n".encode()
SHA256 = hashlib.sha256(CONTENT).hexdigest()


def count_examples(name, splits=("train", "dev", "test")):
    return [len(read_examples(f"{name}:{split}")) for split in splits]


def test_reads_bundled_sample():
    assert count_examples("food-sample") == [700, 100, 100]
    assert get_entity_types(read_examples("food-sample", "train")) == ["ECP", "FRU", "MER", "SIG", "SYM"]


def test_food_labels_align_with_reviews(public_data):
    assert count_examples("food-reviews") == [2000, 300, 400]
    mentions = [
        example.text[span.start : span.end]
        for example in read_examples("food-reviews", "train")
        for span in example.spans
        if span.type == "ECP"
    ]
    assert sum("京东" in mention for mention in mentions) > 0.9 * len(mentions)


def test_food_splits_are_disjoint():
    rows = [json.loads(line)["row"] for path in (FOOD_DIRECTORY / "labels").iterdir() for line in path.open()]
    assert len(rows) == len(set(rows)) == 2700


def test_reads_414_weibo_test_entities_by_name_or_path(public_data):
    assert count_examples("weibo") == [1350, 270, 270]
    examples = read_examples("weibo")
    assert sum(len(example.spans) for example in examples) == 414
    text = "".join(example.text for example in examples)
    assert sum(map(str.isdigit, text)) < 0.1 * len(text)
    assert read_examples(str(public_data / "weiboNER_2nd_conll.test")) == examples


def test_reads_multiconer_train_and_dev_only(public_data):
    assert count_examples("multiconer2-zh", ("train", "dev")) == [9759, 506]
    assert len(get_entity_types(read_examples("multiconer2-zh", "train"))) == 33
    with pytest.raises(UserError, match="multiconer2-zh:dev"):
        read_examples("multiconer2-zh", "test")


def test_suggests_closest_dataset_name():
    with pytest.raises(UserError, match="Did you mean food-reviews"):
        read_examples("food_reviews")


def test_verifies_and_caches_download(server):
    server.files["/set.txt"] = CONTENT
    file = PublicFile(f"{server.url}/set.txt", SHA256)
    assert file.fetch_file().read_bytes() == file.fetch_file().read_bytes() == CONTENT
    assert server.requests == ["/set.txt"]


@pytest.mark.parametrize(("response", "message"), [(b"changed", "SHA-256"), (404, "404")])
def test_wrong_checksum_or_name_is_not_unreachable(server, tmp_path, response, message):
    server.files["/set.txt"] = response
    with pytest.raises(UserError, match=message) as error_info:
        PublicFile(f"{server.url}/set.txt", SHA256).fetch_file()
    assert not isinstance(error_info.value, UnreachableError)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_data_directory_replaces_download_and_is_verified(server, tmp_path, monkeypatch):
    with socket.socket() as bound_socket:  # not listening, so connections are refused
        bound_socket.bind(("127.0.0.1", 0))
        file = PublicFile(f"http://127.0.0.1:{bound_socket.getsockname()[1]}/set.txt", SHA256)
        with pytest.raises(UnreachableError, match="PADDLE_NER_DATA"):
            file.fetch_file()
    monkeypatch.setenv("PADDLE_NER_DATA", str(tmp_path))
    (tmp_path / "set.txt").write_bytes(CONTENT)
    assert file.fetch_file() == tmp_path / "set.txt"
    (tmp_path / "set.txt").write_bytes(b"changed")
    with pytest.raises(UserError, match="SHA-256"):
        file.fetch_file()
