"""Conversion of texts to network inputs, and of network outputs to one row of emissions per character."""

from collections.abc import Iterable, Sequence

import numpy as np

from paddle_ner.runtime.model_spec import ModelSpec
from paddle_ner.text.batches import group_by_length
from paddle_ner.text.windows import split_windows

BATCH_TOKENS, BATCH_PADDING = 1024, 96


class WindowBatches:
    """The padded batches of the windows of `texts`.

    Emissions are joined before decoding, so an entity across a window boundary needs no special case.
    """

    def __init__(self, texts: Sequence[str], spec: ModelSpec) -> None:
        ids = spec.vocabulary.encode("".join(texts))
        self.lengths = np.array([len(text) for text in texts], dtype=np.int64)
        self._windows = _compute_windows(self.lengths, spec.model.window, spec.model.overlap)
        rows = [ids[start:end] for start, end in self._windows[:, :2].tolist()]
        self._groups = list(group_by_length([len(row) for row in rows], BATCH_TOKENS, BATCH_PADDING))
        self.inputs = [spec.vocabulary.pad_batch([rows[index] for index in group]) for group in self._groups]

    def join_emissions(self, outputs: Iterable[np.ndarray]) -> np.ndarray:
        """Return [characters, tags], given [batch, length, tags] emissions for each item of `inputs`."""
        batches = list(outputs)
        if not batches:
            return np.empty((0, 0), dtype=np.float32)
        window_order = np.concatenate(self._groups)
        padded_lengths = np.repeat([batch.shape[1] for batch in batches], [len(batch) for batch in batches])
        row_starts = np.empty_like(window_order)
        row_starts[window_order] = np.cumsum(padded_lengths) - padded_lengths
        starts, _, keep_starts, keep_ends = self._windows.T
        offsets = np.repeat(row_starts - starts, keep_ends - keep_starts)
        emissions = np.concatenate([batch.reshape(-1, batch.shape[2]) for batch in batches])
        return emissions.take(offsets + np.arange(len(offsets)), axis=0)


def _compute_windows(lengths: np.ndarray, size: int, overlap: int) -> np.ndarray:
    """Return [windows, 4]: each `Window`, in order, as offsets into the concatenated texts."""
    ends = np.cumsum(lengths)
    starts = ends - lengths
    short_text_windows = np.stack([starts, ends, starts, ends], axis=1)[(lengths > 0) & (lengths <= size)]
    long_text_windows = [
        starts[index] + np.array(list(split_windows(int(lengths[index]), size, overlap)))
        for index in np.flatnonzero(lengths > size)
    ]
    windows = np.concatenate([short_text_windows, *long_text_windows])
    return windows[np.argsort(windows[:, 2])]
