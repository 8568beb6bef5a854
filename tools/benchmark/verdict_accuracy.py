"""Score a fine-tuned BERT classifier, the peer of the `risk` verdict, on people's labels in o2o-safety."""

import argparse
import json
import tempfile
from pathlib import Path

from workload import add_peers_argument, run_script

from paddle_ner.data.sources import read_examples
from paddle_ner.data.splits import SPLITS
from paddle_ner.evaluation.head_scores import score_heads
from paddle_ner.text.heads import HeadsSpec, VerdictSpec
from paddle_ner.text.spans import Prediction


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_peers_argument(parser)
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--seed", type=int, default=42)
    options = parser.parse_args()
    splits = {split: read_examples("o2o-safety", split) for split in SPLITS}
    rows = {
        split: [{"text": example.text, "label": int(example.verdicts["risk"])} for example in examples]
        for split, examples in splits.items()
    }
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "workload.json")
        path.write_text(json.dumps(rows | {"epochs": options.epochs, "seed": options.seed}))
        probabilities_by_split = run_script(options.peers, "verdict_pytorch.py", path)
    heads = HeadsSpec(verdicts=[VerdictSpec(name="risk")])
    for split, probabilities in probabilities_by_split.items():
        predictions = [Prediction(verdicts={"risk": probability}) for probability in probabilities]
        score = score_heads(heads, splits[split], predictions)["risk"]
        print(
            f"{split}: F1 {100 * score['f1']:.2f}, calibration error {100 * score['calibration_error']:.2f}"
        )


if __name__ == "__main__":
    main()
