"""Inferring the heads' values and entity types from labelled data, as entity types are inferred."""

from collections.abc import Iterator, Sequence

from paddle_ner.config.schema import HeadsConfig
from paddle_ner.errors import UserError, suggest_closest
from paddle_ner.text.heads import AttributeSpec, HeadsSpec, LinkSpec, VerdictSpec
from paddle_ner.text.spans import AttributeValue, Example, Span

_MAX_VALUE_COUNT = 200  # each value is a column of every character's output


def infer_heads(
    config: HeadsConfig, examples: Sequence[Example], teacher: HeadsSpec | None = None
) -> HeadsSpec:
    """Return the heads that `config` names, covering `examples` and all that a `teacher` can predict."""
    teacher = teacher or HeadsSpec()
    teacher_verdicts = set(teacher.verdict_names)
    verdict_names = {name for example in examples for name in example.verdicts} | teacher_verdicts
    for name in config.verdicts:
        if name not in verdict_names:
            raise UserError(
                f"heads.verdicts: no training text has {name}.{suggest_closest(name, verdict_names)}"
            )
    return HeadsSpec(
        attributes=[_infer_attribute(name, examples, teacher) for name in config.attributes],
        links=[_infer_link(name, examples, teacher) for name in config.links],
        verdicts=[VerdictSpec(name=name) for name in config.verdicts],
    )


def _infer_attribute(name: str, examples: Sequence[Example], teacher: HeadsSpec) -> AttributeSpec:
    pairs: set[tuple[str, bool | str]] = {
        (entity_type, value)
        for attribute in teacher.attributes
        if attribute.name == name
        for entity_type, values in attribute.values_by_type.items()
        for value in values
    }
    for _, span, value in _iterate_values(name, examples):
        if isinstance(value, tuple):
            raise UserError(f"heads.attributes: {name} is a list of span indices. Move it to heads.links.")
        # A boolean applies to a type in both values, even if only one of them is in the data.
        pairs |= {(span.type, False), (span.type, True)} if isinstance(value, bool) else {(span.type, value)}
    values = sorted({value for _, value in pairs}, key=repr)
    if not 2 <= len(values) <= _MAX_VALUE_COUNT:
        raise UserError(
            f"heads.attributes: the training spans have {len(values)} values of {name}, expected 2 to "
            f"{_MAX_VALUE_COUNT}.{_suggest_name(name, examples)}"
        )
    if len(set(map(type, values))) > 1:
        raise UserError(
            f"heads.attributes: {name} mixes booleans and strings: {values[0]!r} and {values[-1]!r}."
        )
    values_by_type = {
        entity_type: [value for value in values if (entity_type, value) in pairs]
        for entity_type in sorted({entity_type for entity_type, _ in pairs})
    }
    return AttributeSpec(name=name, values=values, values_by_type=values_by_type)


def _infer_link(name: str, examples: Sequence[Example], teacher: HeadsSpec) -> LinkSpec:
    teacher_links = [link for link in teacher.links if link.name == name]
    source_types = {entity_type for link in teacher_links for entity_type in link.source_types}
    target_types = {entity_type for link in teacher_links for entity_type in link.target_types}
    for example, span, value in _iterate_values(name, examples):
        if not isinstance(value, tuple):
            raise UserError(
                f"heads.links: {name} is {value!r}, not a list of span indices. Use heads.attributes."
            )
        source_types.add(span.type)
        target_types.update(example.spans[index].type for index in value)
    if not target_types:
        raise UserError(
            f"heads.links: no training span has a target of {name}.{_suggest_name(name, examples)}"
        )
    return LinkSpec(name=name, source_types=sorted(source_types), target_types=sorted(target_types))


def _iterate_values(name: str, examples: Sequence[Example]) -> Iterator[tuple[Example, Span, AttributeValue]]:
    for example in examples:
        for span, attributes in zip(example.spans, example.get_span_attributes(), strict=True):
            if name in attributes:
                yield example, span, attributes[name]


def _suggest_name(name: str, examples: Sequence[Example]) -> str:
    names = {key for example in examples for attributes in example.span_attributes for key in attributes}
    return suggest_closest(name, names - {name})
