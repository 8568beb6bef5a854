"""The manifest of an output directory: the files that a command wrote there, and may therefore replace."""

from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, ValidationError

from paddle_ner.errors import ErrorCode, UserError

# Every file or directory that holds our own bookkeeping has this prefix.
RESERVED_PREFIX = ".paddle_ner."


def _validate_name(name: str) -> str:
    path = PureWindowsPath(name)  # it splits on both separators
    if path.anchor or ".." in path.parts or not PurePosixPath(name).name:
        raise ValueError(f"{name!r} is not a path inside the directory")
    return name


_RelativeName = Annotated[str, AfterValidator(_validate_name)]


class Manifest(BaseModel):
    """Names are relative to the directory, with `/` as the separator."""

    files: list[_RelativeName]
    deleted: list[_RelativeName] = []  # by the last commit, which recovery may have to repeat

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(path.read_bytes())
        except ValidationError as error:
            raise UserError(
                f"{path} is corrupt: {error.errors()[0]['msg']}.", ErrorCode.OUTPUT_CONFLICT
            ) from None


def get_manifest_name(output_type: str) -> str:
    return f"{RESERVED_PREFIX}{output_type}.json"


def find_owning_directory(path: Path) -> Path | None:
    """Return the output directory whose manifest lists the absolute `path`, if there is one."""
    for directory in path.parents[:2]:  # no listed file is deeper than best/model.json
        for manifest_path in directory.glob(get_manifest_name("*")):
            if path.relative_to(directory).as_posix() in Manifest.read(manifest_path).files:
                return directory
    return None
