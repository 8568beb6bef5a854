"""Loading of a config file, its base files and `key=value` overrides into one validated `Config`."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from pydantic import ValidationError

from paddle_ner.config.schema import Config, DataConfig, nest_keys
from paddle_ner.errors import UserError, suggest_closest
from paddle_ner.storage.text_files import read_text

_PACKAGE_DIRECTORY = Path(__file__).parent.parent
# The built-in configs are inside the package in a wheel, and beside it in a checkout.
CONFIG_DIRECTORY = (
    _PACKAGE_DIRECTORY if (_PACKAGE_DIRECTORY / "configs").is_dir() else _PACKAGE_DIRECTORY.parent
) / "configs"
# These values are paths. YAML would parse 2024-01-01 as a date, and 010 as 8.
_VERBATIM_KEYS = ("output_dir", "model.encoder")


class _Setting(NamedTuple):
    value: Any
    location: str


def load_config(
    name: str, overrides: Sequence[str] = (), defaults: str | None = None, *, override_label: str = "override"
) -> Config:
    """Load `name`, a path or a built-in config, and apply the `key=value` items of `overrides`.

    `defaults` names a built-in config of lowest precedence. `override_label` prefixes an override in errors.
    """
    path = _find_config_file(name, Path())
    settings = _read_config_file(CONFIG_DIRECTORY / f"{defaults}.yml") if defaults else {}
    settings |= _read_config_file(path)
    fallbacks = settings.pop("stand_ins", _Setting({}, "")).value
    for override in overrides:
        overridden_settings = _parse_override(override, f"{override_label} {override}")
        settings |= overridden_settings
        if isinstance(fallbacks, dict):  # an overridden value never has a fallback
            fallbacks = {key: value for key, value in fallbacks.items() if key not in overridden_settings}
    values = {"output_dir": f"output/{path.stem}"} | {key: value for key, (value, _) in settings.items()}
    try:
        return Config.model_validate({"data": {}} | nest_keys(values) | {"stand_ins": fallbacks})
    except ValidationError as error:
        detail = error.errors()[0]
        key = ".".join(part for part in detail["loc"] if isinstance(part, str))
        reason = detail["msg"].removeprefix("Value error, ")
        if key in settings:
            value, location = settings[key]
            raise UserError(f"{location}: {key} cannot be {value!r}. {reason}.") from None
        raise UserError(f"{path}: {key}: {reason}.") from None


@cache
def get_config_keys() -> tuple[str, ...]:
    """Return the dotted key of every setting, in schema order."""
    return tuple(get_default_settings())


def get_default_settings() -> dict[str, Any]:
    """Return every setting's default by dotted key, with placeholders for the required ones."""
    return Config(output_dir="-", data=DataConfig(train=["-"])).to_flat_dict()


def _find_config_file(name: str, directory: Path) -> Path:
    path = directory / Path(name).expanduser()
    if path.is_file():
        return path
    builtin_paths = {file.stem: file for file in sorted(CONFIG_DIRECTORY.glob("*.yml"))}
    if builtin_path := builtin_paths.get(name.removesuffix(".yml")):
        return builtin_path
    raise UserError(f"No config {path}. Pass a YAML file, or one of: {', '.join(builtin_paths)}.")


def _read_config_file(path: Path, visited_paths: tuple[Path, ...] = ()) -> dict[str, _Setting]:
    if path.resolve() in visited_paths:
        raise UserError(f"{path} is its own base. Remove the cycle of base: keys.")
    settings: dict[str, _Setting] = {}
    for key, setting in _flatten_node(_parse_yaml(read_text(path), str(path)), "", str(path), is_file=True):
        if key in settings:
            raise UserError(f"{setting.location}: {key} is set twice. Remove one value.")
        settings[key] = setting
    if base := settings.pop("base", None):
        base_path = _find_config_file(str(base.value), path.parent)
        base_settings = _read_config_file(base_path, (*visited_paths, path.resolve()))
        base_settings.pop("stand_ins", None)  # fallbacks are not inherited
        return base_settings | settings
    return settings


def _parse_override(override: str, location: str) -> dict[str, _Setting]:
    key, separator, value_text = override.partition("=")
    if not separator:
        raise UserError(f"{location}: expected key=value, such as train.epochs=3.")
    return dict(_flatten_node(_parse_yaml(value_text, location), key.strip(), location, is_file=False))


def _parse_yaml(text: str, source: str) -> yaml.Node:
    try:
        # YAML does not treat U+00A0 (from web pages) or U+3000 (from Chinese input methods) as whitespace.
        text = re.sub(r"(?m)(^|(?<=:))[ \xa0\u3000]+", lambda match: " " * len(match[0]), text)
        return yaml.compose(text, yaml.SafeLoader) or yaml.ScalarNode("tag:yaml.org,2002:null", "")
    except yaml.YAMLError as error:
        raise UserError(f"{source} is not valid YAML: {_format_yaml_error(error)}") from None


def _format_yaml_error(error: Exception) -> str:
    return " ".join(str(error).replace('in "<unicode string>",', "at").split())


def _flatten_node(node: yaml.Node, key: str, source: str, *, is_file: bool) -> Iterator[tuple[str, _Setting]]:
    """Yield `(dotted_key, setting)` pairs under `node`. Nodes, unlike loaded values, have line numbers."""
    location = f"{source}, line {node.start_mark.line + 1}" if is_file and node.start_mark else source
    valid_keys = get_config_keys()
    sections = {valid_key.rpartition(".")[0] for valid_key in valid_keys}
    if key in sections:
        if isinstance(node, yaml.MappingNode):
            for name, child in node.value:
                yield from _flatten_node(child, f"{key}.{name.value}".lstrip("."), source, is_file=is_file)
        elif node.value:
            examples = " and ".join([valid_key for valid_key in valid_keys if valid_key.startswith(key)][:2])
            raise UserError(f"{location}: expected settings such as {examples}, not one value.")
    elif key in _VERBATIM_KEYS and isinstance(node, yaml.ScalarNode):
        yield key, _Setting(node.value, location)
    elif key in valid_keys or (is_file and key in ("base", "stand_ins")):
        try:
            yield key, _Setting(yaml.SafeLoader("").construct_document(node), location)
        except (yaml.YAMLError, ValueError) as error:
            raise UserError(f"{location}: {key} is not valid YAML: {_format_yaml_error(error)}") from None
    else:
        suffix = f".{key.rpartition('.')[2]}"
        closest_key = next((valid_key for valid_key in valid_keys if valid_key.endswith(suffix)), key)
        suggestion = suggest_closest(closest_key, [*valid_keys, *sections])
        raise UserError(f"{location}: unknown key {key}.{suggestion}")
