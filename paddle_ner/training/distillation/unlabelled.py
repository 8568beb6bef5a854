"""The unlabelled texts that a teacher labels for its student."""

from paddle_ner.config.schema import DistillConfig, ModelConfig
from paddle_ner.data.review_sets import UNLABELLED_DATASETS, read_unlabelled_reviews
from paddle_ner.data.splits import Splits
from paddle_ner.tables.reading import open_table
from paddle_ner.text.windows import split_windows


def read_unlabelled_texts(
    config: DistillConfig, model_config: ModelConfig, splits: Splits
) -> list[list[str]]:
    """Return each source's distinct texts, split into windows.

    Dev and test texts must stay unseen. Training texts are excluded too, unless they have no span labels.
    """
    span_labelled = [example for example in splits.train if example.labelled_types != frozenset()]
    excluded = {""} | {example.text.strip() for example in span_labelled + splits.dev + splits.test}
    sources = []
    for source in config.unlabelled:
        texts = {text.strip(): text for text in _read_texts(source, config.text_column)}
        sources.append(
            [
                text[window.start : window.end]
                for stripped, text in texts.items()
                if stripped not in excluded
                for window in split_windows(len(text), model_config.window, model_config.overlap)
            ]
        )
        excluded.update(texts)
    return sources


def _read_texts(source: str, text_column: str | None) -> list[str]:
    if source in UNLABELLED_DATASETS:
        return read_unlabelled_reviews(source)
    with open_table(source, text_column) as table:
        return [row.text for row in table]
