"""Measure paddle_ner's training step with its default settings."""

import sys

from timing import ENCODER, ENTITY_TYPES, Rows, benchmark_training, read_workload

from paddle_ner.config.schema import Config
from paddle_ner.data.splits import Splits
from paddle_ner.model.hubs import find_encoder
from paddle_ner.model.startup import initialize_paddle
from paddle_ner.text.spans import Example, Span


def convert_to_examples(rows: Rows) -> list[Example]:
    return [Example(row["text"], tuple(Span(*span) for span in row["spans"])) for row in rows]


def main() -> None:
    initialize_paddle()
    from paddle_ner.model.pretrained import PretrainedInitializer
    from paddle_ner.training.dataset import TrainingInstance
    from paddle_ner.training.distributed import ProcessGroup
    from paddle_ner.training.inputs import TrainingInputs
    from paddle_ner.training.precision import MixedPrecision
    from paddle_ner.training.workflow import create_trainer

    workload = read_workload()
    examples = convert_to_examples(
        [row for batch in workload["warmup"] + workload["sorted"] for row in batch]
    )
    config = Config.model_validate(
        {"output_dir": "-", "data": {"train": "-"}, "train": {"precision": sys.argv[2]}}
    )
    encoder = PretrainedInitializer.from_files(find_encoder(ENCODER), config.model)
    inputs = TrainingInputs(config, Splits(examples, [], []), encoder, ENTITY_TYPES)
    trainer = create_trainer(inputs, MixedPrecision(config.train.precision, "cpu"), ProcessGroup())

    def run_step(batch: Rows) -> None:
        trainer.training_step([TrainingInstance(example) for example in convert_to_examples(batch)])

    benchmark_training(run_step, workload["warmup"], workload["sorted"])


if __name__ == "__main__":
    main()
