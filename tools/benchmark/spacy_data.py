"""Write the student's training data for spaCy, with the same epochs, teacher labels and augmentation."""

import json
import sys
from pathlib import Path
from typing import Any

from paddle_ner.config.loading import load_config
from paddle_ner.data.sources import read_examples
from paddle_ner.model.startup import initialize_paddle
from paddle_ner.text.spans import Example


def convert_to_rows(examples: list[Example]) -> list[dict[str, Any]]:
    return [{"text": example.text, "spans": example.spans} for example in examples]


def main(teacher: str, output_path: str, epoch_count: str) -> None:
    initialize_paddle()
    from paddle_ner.training.distributed import ProcessGroup
    from paddle_ner.training.inputs import resolve_inputs
    from paddle_ner.training.precision import MixedPrecision
    from paddle_ner.training.workflow import create_trainer

    inputs = resolve_inputs(load_config("distill", [f"distill.teacher={teacher}"], defaults="student"))
    trainer = create_trainer(inputs, MixedPrecision("auto", "cpu"), ProcessGroup())

    def get_epoch_examples(epoch: int) -> list[Example]:
        instances = trainer.dataset.get_instances(epoch)
        steps = trainer.sampler.sample_steps([instance.length for instance in instances], epoch)
        return [instances[index].example for step in steps for index in step]

    content = {
        "epochs": [convert_to_rows(get_epoch_examples(epoch)) for epoch in range(int(epoch_count))],
        "dev": convert_to_rows(inputs.splits.dev),
        "test": {
            name: convert_to_rows(read_examples(name, "test")) for name in ("food-reviews", "food-posts")
        },
    }
    Path(output_path).write_text(json.dumps(content))


if __name__ == "__main__":
    main(*sys.argv[1:])
