"""The schema and the loader of `tables.yml`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

import yaml
from pydantic import BaseModel

from paddle_ner.config.loading import CONFIG_DIRECTORY, load_config
from paddle_ner.config.schema import Config


class PaperTableRow(NamedTuple):
    run_name: str
    label: str
    paper_f1: float | None  # in percent; None if the paper reports no score for this run


class PaperTable(BaseModel):
    """Runs that are compared on one dataset. The first row is the baseline."""

    title: str
    note: str = ""
    scored_on: str  # a named dataset and its split, such as weibo:test
    average: Literal["micro", "macro"] = "micro"
    rows: list[PaperTableRow]


class TableDefinitions(BaseModel):
    """The content of `tables.yml`. A run is a config name followed by overrides, in nested lists."""

    runs: dict[str, list[Any]]
    tables: dict[str, PaperTable]

    @classmethod
    def read(cls) -> Self:
        """Read the `tables.yml` of this package."""
        return cls.model_validate(yaml.safe_load(Path(__file__).with_name("tables.yml").read_bytes()))

    def create_config(self, run_name: str, seed: int, runs_directory: Path) -> Config:
        """Return the run's config with fallbacks disabled, so that a row's label is always accurate."""
        config_name, *overrides = _flatten_lists(self.runs[run_name])
        config = load_config(str(CONFIG_DIRECTORY / f"{config_name}.yml"), overrides)
        output_directory = runs_directory / format_run_id(run_name, seed)
        config = config.replace({"train.seed": seed, "output_dir": str(output_directory)})
        return config.model_copy(update={"stand_ins": {}})


def format_run_id(run_name: str, seed: int | Literal["*"]) -> str:
    """Return the name of a run's output and evidence directories. The seed "*" gives a glob pattern."""
    return f"{run_name}-seed{seed}"


def _flatten_lists(items: list[Any]) -> Iterator[str]:
    for item in items:
        yield from _flatten_lists(item) if isinstance(item, list) else [item]
