"""The optional heads: span attributes, links between spans, and verdicts on a text.

Each head is a group of columns that follows the tag emissions in the network's per-character output.
"""

from functools import cached_property

from pydantic import BaseModel, ConfigDict

from paddle_ner.text.links import LINK_BUCKET_COUNT

LINK_VECTOR_SIZE = 8


class _HeadSpec(BaseModel):
    model_config = ConfigDict(frozen=True)

    name: str

    @property
    def column_count(self) -> int:
        return 1


class AttributeSpec(_HeadSpec):
    """One column per value. A span takes the allowed value with the highest mean over its characters."""

    values: list[bool | str]
    values_by_type: dict[str, list[bool | str]]  # other entity types do not have this attribute

    @property
    def column_count(self) -> int:
        return len(self.values)

    @property
    def is_boolean(self) -> bool:
        return all(isinstance(value, bool) for value in self.values)


class LinkSpec(_HeadSpec):
    """A source vector, then a target vector. A pair's logit is the product of their means, plus a bias."""

    source_types: list[str]
    target_types: list[str]
    bias: list[float] = [0.0] * LINK_BUCKET_COUNT  # by `LinkCandidates.buckets`

    @property
    def column_count(self) -> int:
        return 2 * LINK_VECTOR_SIZE


class VerdictSpec(_HeadSpec):
    """One column. The probability is sigmoid(scale * log-sum-exp over the text + bias)."""

    scale: float = 1.0
    bias: float = 0.0


class HeadsSpec(BaseModel):
    """Stored as `heads` in `model.json`. It is false if there are no heads."""

    model_config = ConfigDict(frozen=True)

    attributes: list[AttributeSpec] = []
    links: list[LinkSpec] = []
    verdicts: list[VerdictSpec] = []

    def __bool__(self) -> bool:
        return bool(self.columns)

    @property
    def span_head_names(self) -> list[str]:
        return [head.name for head in (*self.attributes, *self.links)]

    @property
    def verdict_names(self) -> list[str]:
        return [head.name for head in self.verdicts]

    @cached_property
    def columns(self) -> dict[str, slice]:
        """Each head's columns, counted from the end of the tag emissions."""
        columns, start = {}, 0
        for head in (*self.attributes, *self.links, *self.verdicts):
            columns[head.name] = slice(start, start := start + head.column_count)
        return columns

    @property
    def column_count(self) -> int:
        return max((columns.stop for columns in self.columns.values()), default=0)
