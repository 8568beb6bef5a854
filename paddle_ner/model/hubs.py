"""Resolution of `model.encoder` to files: a directory, a PaddleNLP name or a Hugging Face repository."""

import json
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import huggingface_hub
from huggingface_hub.errors import HfHubHTTPError, HFValidationError, XetError
from huggingface_hub.utils import build_hf_headers, validate_repo_id

from paddle_ner.errors import UnreachableError, UserError, suggest_closest
from paddle_ner.model.startup import initialize_paddle
from paddle_ner.storage.downloads import (
    NotFoundError,
    create_download_error,
    create_status_error,
    download_file,
    open_url,
)

_CONFIG_FILES = ("config.json", "model_config.json")
_VOCABULARY_FILES = ("vocab.txt",)
_WEIGHT_FILES = ("model.safetensors", "model_state.pdparams", "pytorch_model.bin")
# Hugging Face repositories with the same weights, used if the download from Baidu's storage fails.
_MIRRORS = {
    "ernie-1.0": "PaddlePaddle/ernie-1.0-base-zh",
    "bert-base-chinese": "google-bert/bert-base-chinese",
    "roberta-wwm-ext": "hfl/chinese-roberta-wwm-ext",
    "roberta-wwm-ext-large": "hfl/chinese-roberta-wwm-ext-large",
}


class EncoderFiles(NamedTuple):
    """An encoder's parsed config, and the local paths of its other files."""

    config: dict[str, Any]
    vocabulary: Path
    weights: Path


class PublishedEncoder(NamedTuple):
    """An encoder on Baidu's storage. `mirror` is a Hugging Face repository with the same weights."""

    config: dict[str, Any]
    vocabulary_url: str
    weights_url: str
    mirror: str | None


def get_published_encoders() -> dict[str, PublishedEncoder]:
    """Return the ERNIE, BERT and RoBERTa-wwm encoders that PaddleNLP registers, by name."""
    initialize_paddle()
    from paddlenlp import transformers

    encoders = {}
    for model_type, model, tokenizer, pattern in (
        ("ernie", transformers.ErnieModel, transformers.ErnieTokenizer, r"ernie-[13]\.0(-\w+-zh)?"),
        ("bert", transformers.BertModel, transformers.BertTokenizer, r"bert-.*chinese"),
        ("bert", transformers.RobertaModel, transformers.RobertaChineseTokenizer, r"hfl/r(oberta-wwm|bt).*"),
    ):
        weights_urls = model.pretrained_resource_files_map["model_state"]
        vocabulary_urls = tokenizer.pretrained_resource_files_map["vocab_file"]
        for key, config in model.pretrained_init_configuration.items():
            if re.fullmatch(pattern, key) and key in weights_urls and key in vocabulary_urls:
                name = key.removeprefix("hfl/")
                mirror = _MIRRORS.get(name, f"PaddlePaddle/{name}" if model_type == "ernie" else None)
                weights_url = weights_urls[key].replace("http://", "https://")
                encoders[name] = PublishedEncoder(
                    {**config, "model_type": model_type}, vocabulary_urls[key], weights_url, mirror
                )
    return encoders


def find_encoder(name: str) -> EncoderFiles:
    """Return the files of the encoder `name`, downloading them if necessary."""
    directory = Path(name).expanduser()
    if directory.is_dir():
        return _collect_files(name, partial(_find_local_file, directory))
    published_encoders = get_published_encoders()
    if encoder := published_encoders.get(name.removeprefix("hfl/")):
        return _download_published_encoder(encoder)
    if re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name):
        return _download_hub_encoder(name)
    raise UserError(
        f"model.encoder: {name} is not a directory, a Hugging Face id (owner/name) or a known name "
        f"({', '.join(published_encoders)}).{suggest_closest(name, published_encoders)}"
    )


def _download_published_encoder(encoder: PublishedEncoder) -> EncoderFiles:
    errors = []
    try:
        vocabulary_path = download_file(encoder.vocabulary_url)
        return EncoderFiles(encoder.config, vocabulary_path, download_file(encoder.weights_url))
    except UserError as error:
        errors.append(error)
    if encoder.mirror:
        try:
            return _download_hub_encoder(encoder.mirror)
        except UserError as error:
            errors.append(error)
    # The name is valid, so a source that lacks the files is ignored. All others must be unreachable.
    error_types = {type(error) for error in errors} - {NotFoundError}
    error_type = UnreachableError if error_types == {UnreachableError} else UserError
    raise error_type(" ".join(map(str, errors)))


def _download_hub_encoder(repository: str) -> EncoderFiles:
    try:
        validate_repo_id(repository)
    except HFValidationError as error:
        raise UserError(f"model.encoder: {error}") from None
    try:
        return _collect_files(repository, partial(_find_cached_hub_file, repository))
    except UserError:
        return _collect_files(f"{repository} on Hugging Face", partial(_download_hub_file, repository))


def _find_local_file(directory: Path, file_name: str) -> Path | None:
    path = directory / file_name
    return path if path.is_file() else None


def _find_cached_hub_file(repository: str, file_name: str) -> Path | None:
    path = huggingface_hub.try_to_load_from_cache(repository, file_name)
    return Path(path) if isinstance(path, str) else None


def _download_hub_file(repository: str, file_name: str) -> Path | None:
    """Return the path of the downloaded file, or None if `repository` has no such file."""
    if huggingface_hub.constants.HF_HUB_OFFLINE:
        raise UnreachableError(f"{repository} is not cached, and HF_HUB_OFFLINE is set.")
    url = huggingface_hub.hf_hub_url(repository, file_name)
    try:
        # HEAD first: on an unreachable host, hf_hub_download retries for minutes and then hides the cause.
        with open_url("HEAD", url, build_hf_headers()):
            pass
    except NotFoundError as error:
        if error.values["status_code"] == 404:
            return None
        raise
    try:
        return Path(huggingface_hub.hf_hub_download(repository, file_name))
    except (OSError, RuntimeError, ValueError, XetError) as error:  # a Xet transfer raises RuntimeError
        if isinstance(error, HfHubHTTPError) and error.response is not None:
            raise create_status_error(url, error.response.status_code) from None
        # The host responded to HEAD, so even a connection error is a failed transfer.
        raise create_download_error(url, f"{type(error).__name__}: {error.__cause__ or error}") from None


def _collect_files(source: str, find_file: Callable[[str], Path | None]) -> EncoderFiles:
    def find_first_file(file_names: tuple[str, ...]) -> Path:
        path = next(filter(None, map(find_file, file_names)), None)
        if path is None:
            raise NotFoundError(f"model.encoder: {source} has no {' or '.join(file_names)}. Check the name.")
        return path

    config_path = find_first_file(_CONFIG_FILES)
    try:
        config = dict(json.loads(config_path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise UserError(f"{config_path} is not a JSON object: {error}") from None
    return EncoderFiles(config, find_first_file(_VOCABULARY_FILES), find_first_file(_WEIGHT_FILES))
