"""Score a model on labelled data: strict entity-level precision, recall and F1."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from paddle_ner.cli.options import DATA_HELP, add_data_arguments, add_tagger_arguments
from paddle_ner.cli.scores import print_scores


def add_arguments(parser: ArgumentParser) -> None:
    add_tagger_arguments(parser)
    parser.add_argument("data", metavar="DATA", help=DATA_HELP)
    parser.add_argument("--json", action="store_true", help="print JSON, with scores as fractions")
    parser.add_argument("--html", type=Path, metavar="FILE", help="also write an error analysis page")
    add_data_arguments(parser)


def run_command(options: Namespace) -> None:
    from paddle_ner.evaluation.run import EvaluationOptions, evaluate_model

    scores, fallbacks = evaluate_model(
        EvaluationOptions(
            data=options.data,
            data_format=options.data_format,
            offsets=options.offsets,
            model=options.model,
            device=options.device,
            words=options.words,
            html_path=options.html,
        )
    )
    if options.json:
        print(json.dumps({**scores, "stand_ins": fallbacks} if fallbacks else scores, ensure_ascii=False))
    else:
        print_scores(scores, "type")
