"""Constrained Viterbi decoding, and the exact posterior probability of each decoded entity."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from paddle_ner.text.tags import TagSet


class _TimeMajorLayout:
    """The characters of many texts in time-major order, longest text first, so a time step is one slice."""

    def __init__(self, lengths: np.ndarray) -> None:
        self.text_ends = np.cumsum(lengths)
        self.text_starts = self.text_ends - lengths
        text_order = np.argsort(-lengths, kind="stable")
        batch_sizes = np.searchsorted(-lengths[text_order], -np.arange(lengths.max()))
        step_offsets = np.append(0, np.cumsum(batch_sizes))
        self.step_offsets: list[int] = step_offsets.tolist()
        steps = np.repeat(np.arange(len(batch_sizes)), batch_sizes)
        text_indices = text_order[np.arange(len(steps)) - step_offsets[steps]]
        # [2, characters], forward then backward: the character at each time-major index, and its inverse.
        self.character_indices = np.stack(
            [self.text_starts[text_indices] + steps, self.text_ends[text_indices] - 1 - steps]
        )
        self.time_major_indices = np.empty_like(self.character_indices)
        self.time_major_indices[[[0], [1]], self.character_indices] = np.arange(len(steps))

    def iterate_steps(self) -> Iterator[tuple[slice, slice]]:
        """Yield `(previous, current)` slices of the same texts, for each time step after the first."""
        offsets = self.step_offsets
        for previous_start, (start, end) in zip(offsets, pairwise(offsets[1:]), strict=False):
            yield slice(previous_start, previous_start + end - start), slice(start, end)


class Decoder:
    """A batch decoder for the emissions of many texts, concatenated as one [characters, tags] array.

    `transitions` has the layout that `TagSet` describes, with minus infinity for an illegal transition.
    """

    def __init__(self, tags: TagSet, transitions: np.ndarray) -> None:
        tag_count = len(tags)
        transitions = transitions.astype(np.float64)
        self._is_continuation = tags.is_continuation
        self._stop_state = tags.stop
        self._transitions_with_stop = transitions[:tag_count, : tags.stop + 1]
        self._transitions = transitions[:tag_count, :tag_count]
        self._start_scores = transitions[tags.start, :tag_count]
        self._stop_scores = transitions[:tag_count, tags.stop]
        self._transition_weights = np.exp([self._transitions.T, self._transitions])

    def decode_entities(
        self, emissions: np.ndarray, lengths: np.ndarray
    ) -> Iterator[tuple[int, int, int, int, float]]:
        """Return `(text_index, start, end, first_tag, posterior)` per entity, in order. No length is 0."""
        layout = _TimeMajorLayout(lengths)
        path = self._find_best_path(emissions, layout)
        # A legal path never starts a text with a continuation tag, so no entity spans two texts.
        boundaries = np.flatnonzero(np.append(~self._is_continuation[path], True))
        is_entity = path[boundaries[:-1]] != 0
        starts, ends = boundaries[:-1][is_entity], boundaries[1:][is_entity]
        if not len(starts):
            return iter(())
        text_indices = np.searchsorted(layout.text_ends, starts, side="right")
        text_starts, text_ends = layout.text_starts[text_indices], layout.text_ends[text_indices]
        first_tags, last_tags = path[starts], path[ends - 1]

        alpha, beta = self._run_forward_backward(emissions, layout)
        forward_indices, backward_indices = layout.time_major_indices
        log_z = np.logaddexp.reduce(alpha[:, forward_indices[text_ends - 1]].T + self._stop_scores, axis=1)
        prefix_scores = alpha[first_tags, forward_indices[starts]]
        inner_indices = np.flatnonzero(self._is_continuation[path])
        inner_tags = path[inner_indices]
        step_scores = (
            emissions[inner_indices, inner_tags] + self._transitions[path[inner_indices - 1], inner_tags]
        )
        inner_scores = np.bincount(np.searchsorted(ends - 1, inner_indices), step_scores, len(starts))
        # Paths with a continuation tag after the entity describe a longer entity, so they are excluded.
        next_scores = (
            self._transitions[last_tags] + beta[:, backward_indices[np.minimum(ends, len(path) - 1)]].T
        )
        suffix_scores = np.logaddexp.reduce(next_scores[:, ~self._is_continuation], axis=1)
        suffix_scores = np.where(ends == text_ends, self._stop_scores[last_tags], suffix_scores)
        posteriors = np.exp(prefix_scores + inner_scores + suffix_scores - log_z).clip(max=1)

        columns = text_indices, starts - text_starts, ends - text_starts, first_tags, posteriors
        return zip(*(column.tolist() for column in columns), strict=True)

    def compute_marginals(self, emissions: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """Return [characters, tags]: each tag's probability at each character, over all legal paths."""
        layout = _TimeMajorLayout(lengths)
        alpha, beta = self._run_forward_backward(emissions, layout)
        forward_indices, backward_indices = layout.time_major_indices
        scores = (alpha[:, forward_indices] + beta[:, backward_indices]).T - emissions
        weights = np.exp(scores - scores.max(axis=1, keepdims=True))
        return weights / weights.sum(axis=1, keepdims=True)

    def _find_best_path(self, emissions: np.ndarray, layout: _TimeMajorLayout) -> np.ndarray:
        """Return [characters]: the tag ids of the Viterbi path."""
        scores = _gather_emissions(emissions, layout.character_indices[0])
        text_count = layout.step_offsets[1]
        scores[:, :text_count] += self._start_scores[:, None]
        transitions = self._transitions[:, :, None]
        for previous, current in layout.iterate_steps():
            scores[:, current] += np.maximum.reduce(scores[:, None, previous] + transitions)
        path = np.empty(len(emissions), dtype=np.int64)
        next_tags = np.full(text_count, self._stop_state)
        for end, start in pairwise(reversed(layout.step_offsets)):
            next_scores = self._transitions_with_stop.take(next_tags[: end - start], axis=1)
            path[start:end] = next_tags[: end - start] = (scores[:, start:end] + next_scores).argmax(axis=0)
        return path[layout.time_major_indices[0]]

    def _run_forward_backward(self, emissions: np.ndarray, layout: _TimeMajorLayout) -> np.ndarray:
        """Return log alpha and log beta as [2, tags, characters], time-major. Both include the emission."""
        scores = _gather_emissions(emissions, layout.character_indices)
        text_count = layout.step_offsets[1]
        scores[:, :, :text_count] += np.stack([self._start_scores, self._stop_scores])[:, :, None]
        with np.errstate(divide="ignore"):  # an unreachable tag has a log weight of minus infinity
            for previous, current in layout.iterate_steps():
                previous_scores = scores[:, :, previous]
                max_scores = np.maximum.reduce(previous_scores, axis=1, keepdims=True)
                weights = self._transition_weights @ np.exp(previous_scores - max_scores)
                scores[:, :, current] += np.log(weights) + max_scores
        return scores


def _gather_emissions(emissions: np.ndarray, character_indices: np.ndarray) -> np.ndarray:
    """Return [..., tags, characters]. The tag axis is too short for NumPy to vectorize efficiently."""
    return emissions.take(character_indices, axis=0).swapaxes(-1, -2).astype(np.float64, order="C")
