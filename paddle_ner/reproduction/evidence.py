"""A run's evidence directory: its config, metrics and predicted spans, from which it can be rescored."""

import json
import shutil
from pathlib import Path

import yaml

from paddle_ner.config.schema import Config, nest_keys
from paddle_ner.data.sources import read_examples
from paddle_ner.reproduction.tables import format_run_id
from paddle_ner.runtime.loading import load_tagger
from paddle_ner.runtime.model_spec import CONFIG_FILE, METRICS_FILE
from paddle_ner.storage.outputs import DirectoryLayout, OutputDirectory
from paddle_ner.text.spans import Span

PREDICTIONS_FILE = "predictions.jsonl"
EVIDENCE_LAYOUT = DirectoryLayout("reproduction", (CONFIG_FILE, METRICS_FILE, PREDICTIONS_FILE))


def has_evidence(evidence_directory: Path) -> bool:
    """Return whether the run is complete, which is the case if its predictions file exists."""
    return (evidence_directory / PREDICTIONS_FILE).exists()


def save_evidence(config: Config, scored_on: str, output: OutputDirectory) -> None:
    """Save the evidence of the finished run in `config.output_dir`, with its predictions on `scored_on`."""
    run_directory = Path(config.output_dir)
    predictions = load_tagger(run_directory).predict(example.text for example in read_examples(scored_on))
    # The texts are omitted, because they belong to the dataset's publishers.
    lines = (json.dumps({"label": [entity.span for entity in entities]}) + "\n" for entities in predictions)
    settings = {key: value for key, value in config.to_flat_dict().items() if key != "output_dir"}
    with output.write() as staging_directory:
        config_text = yaml.safe_dump(nest_keys(settings), sort_keys=False)
        (staging_directory / CONFIG_FILE).write_text(config_text, encoding="utf-8")
        shutil.copyfile(run_directory / METRICS_FILE, staging_directory / METRICS_FILE)
        (staging_directory / PREDICTIONS_FILE).write_text("".join(lines), encoding="utf-8")


def read_predictions(results_directory: Path, run_name: str) -> dict[int, list[list[Span]]]:
    """Return the predicted spans of each text, by seed, for every completed seed of `run_name`."""
    return {
        int(path.parent.name.rpartition("seed")[2]): [
            [Span(*span) for span in json.loads(line)["label"]] for line in path.read_bytes().splitlines()
        ]
        for path in sorted(results_directory.glob(f"{format_run_id(run_name, '*')}/{PREDICTIONS_FILE}"))
    }
