"""Non-fatal checks for inconsistent or insufficient labels."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import batched

from ahocorasick_rs import AhoCorasick, MatchKind

from paddle_ner.data.diagnostics import DiagnosticCollector, DiagnosticType, format_excerpt
from paddle_ner.data.records import LocatedExample
from paddle_ner.data.splits import get_duplicate_key
from paddle_ner.text.spans import Example
from paddle_ner.text.vocabulary import Vocabulary

MIN_ENTITY_COUNT = 50
MAX_EMPTY_FRACTION = 0.75

DUPLICATE = DiagnosticType(
    "duplicate", "Duplicate texts", "They are overweighted in training. Keep one copy of every text."
)
CONFLICTING_DUPLICATE = DiagnosticType(
    "conflicting-duplicate", "Duplicate texts with conflicting labels", "Keep the correct version."
)
CONFLICTING_TYPES = DiagnosticType(
    "conflicting-types",
    "Strings labelled with conflicting types",
    "Use one type per string, unless the type depends on the context.",
)
SOMETIMES_UNLABELLED = DiagnosticType(
    "sometimes-unlabelled",
    "Strings that are usually labelled, but not always",
    "An unlabelled entity is a negative example. Label every occurrence, unless it depends on the context.",
)
EDGE_SPACE = DiagnosticType(
    "edge-space",
    "Spans that begin or end with whitespace",
    "Trim them: a prediction without the whitespace would count as an error.",
)
RARE_TYPE = DiagnosticType(
    "rare-type",
    f"Rare types, with fewer than {MIN_ENTITY_COUNT} training entities",
    "Expect low recall on them. Label more entities, or merge them into another type.",
)
MOSTLY_EMPTY = DiagnosticType(
    "mostly-empty",
    "Data in which most texts have no entities",
    "If those texts are not labelled yet, export only the labelled texts.",
)
UNKNOWN_CHARACTER = DiagnosticType(
    "unknown-character",
    "Characters unknown to the encoder",
    "They all map to the unknown token. That is harmless outside entities; otherwise try another encoder.",
)


def check_duplicates(examples: list[LocatedExample], diagnostics: DiagnosticCollector) -> None:
    first_occurrences: dict[str, LocatedExample] = {}
    for current in examples:
        first = first_occurrences.setdefault(get_duplicate_key(current.example), current)
        if first is not current:
            has_same_spans = _normalize_spans(first.example, current.example) == _normalize_spans(
                current.example, first.example
            )
            case = f"{current.location}: {format_excerpt(current.example.text)} repeats {first.location}"
            diagnostics.add_case(DUPLICATE if has_same_spans else CONFLICTING_DUPLICATE, case)


def check_type_conflicts(examples: list[LocatedExample], diagnostics: DiagnosticCollector) -> None:
    """Report mentions that are labelled with several types, the most frequent first."""
    locations: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for location, mention, entity_type in _iterate_mentions(examples):
        locations[mention][entity_type].append(location)
    for mention, by_type in sorted(locations.items(), key=lambda item: -sum(map(len, item[1].values()))):
        if len(by_type) > 1:
            usages = (f"{entity_type} {_format_occurrences(by_type[entity_type])}" for entity_type in by_type)
            diagnostics.add_case(CONFLICTING_TYPES, f"{format_excerpt(mention)} is {' and '.join(usages)}")


def check_unlabelled_mentions(examples: list[LocatedExample], diagnostics: DiagnosticCollector) -> None:
    """Report strings that are labelled in at least half of their occurrences, but not in all."""
    # A single character is a substring of too many other words to be informative.
    counts = Counter(mention for _, mention, _ in _iterate_mentions(examples) if len(mention.strip()) > 1)
    matcher = AhoCorasick(list(map(_replace_surrogates, counts)), matchkind=MatchKind.LeftmostLongest)
    types = {mention: entity_type for _, mention, entity_type in _iterate_mentions(examples)}
    unlabelled: dict[str, list[str]] = defaultdict(list)
    for location, example in examples:
        for segment in _iterate_unlabelled_segments(example):
            for mention in matcher.find_matches_as_strings(_replace_surrogates(segment)):
                if example.is_type_labelled(types.get(mention, "")):
                    unlabelled[mention].append(location)
    for mention, labelled_count in counts.most_common():
        if 0 < len(unlabelled[mention]) <= labelled_count:
            diagnostics.add_case(
                SOMETIMES_UNLABELLED,
                f"{format_excerpt(mention)} is labelled ×{labelled_count:,} "
                f"and unlabelled {_format_occurrences(unlabelled[mention])}",
            )


def check_span_whitespace(examples: list[LocatedExample], diagnostics: DiagnosticCollector) -> None:
    for location, mention, entity_type in _iterate_mentions(examples):
        if mention != mention.strip():
            diagnostics.add_case(EDGE_SPACE, f"{location}: {format_excerpt(mention)} as {entity_type}")


def check_entity_counts(train: list[LocatedExample], diagnostics: DiagnosticCollector) -> None:
    """Report rare types, and training data in which most texts have no entities."""
    locations_by_type: dict[str, list[str]] = defaultdict(list)
    for location, _, entity_type in _iterate_mentions(train):
        locations_by_type[entity_type].append(location)
    for entity_type, locations in sorted(locations_by_type.items(), key=lambda item: len(item[1])):
        if len(locations) < MIN_ENTITY_COUNT:
            diagnostics.add_case(RARE_TYPE, f"{entity_type} {_format_occurrences(locations)}")
    empty_locations = [
        location for location, example in train if not example.spans and example.labelled_types != frozenset()
    ]
    if locations_by_type and len(empty_locations) > MAX_EMPTY_FRACTION * len(train):
        case = f"{len(empty_locations):,} of {len(train):,} training texts, first at {empty_locations[0]}"
        diagnostics.add_case(MOSTLY_EMPTY, case)


def check_unknown_characters(
    examples: list[LocatedExample], vocabulary: Vocabulary, diagnostics: DiagnosticCollector
) -> None:
    """Report characters that `vocabulary` lacks, starting with those inside entities."""
    locations: dict[str, list[str]] = defaultdict(list)
    for location, example in examples:
        for character in example.text:
            if character not in vocabulary.characters and not character.isspace():
                locations[character].append(location)
    inside_counts = Counter("".join(mention for _, mention, _ in _iterate_mentions(examples)))
    for character in sorted(locations, key=lambda key: (-inside_counts[key], -len(locations[key]))):
        occurrences = _format_occurrences(locations[character])
        case = f"{character!r} {occurrences}, {inside_counts[character]:,} inside entities"
        diagnostics.add_case(UNKNOWN_CHARACTER, case)


def _iterate_mentions(examples: list[LocatedExample]) -> Iterator[tuple[str, str, str]]:
    """Yield `(location, mention, entity_type)` for every span."""
    for location, example in examples:
        for start, end, entity_type in example.spans:
            yield location, example.text[start:end], entity_type


def _normalize_spans(example: Example, other: Example) -> list[tuple[int, int, str]]:
    """Return the spans whose types `other` labels, with offsets from the first non-whitespace character."""
    indent = len(example.text) - len(example.text.lstrip())
    return [
        (start - indent, end - indent, entity_type)
        for start, end, entity_type in example.spans
        if other.is_type_labelled(entity_type)
    ]


def _iterate_unlabelled_segments(example: Example) -> Iterator[str]:
    boundaries = [0, *(offset for span in example.spans for offset in span[:2]), len(example.text)]
    return (example.text[start:end] for start, end in batched(boundaries, 2))


def _replace_surrogates(text: str) -> str:
    """Replace lone surrogates, which ahocorasick_rs rejects."""
    return text.encode(errors="replace").decode()


def _format_occurrences(locations: list[str]) -> str:
    return f"×{len(locations):,} ({locations[0]})"
