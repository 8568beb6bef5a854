"""Rule-based linking of a hazard or symptom to its fruit, store and platform.

A wrong link accuses the wrong business, so every rule may abstain.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from functools import cached_property

from paddle_ner.risk import cues
from paddle_ner.text.spans import Entity

PROBLEM_TYPES = ("SIG", "SYM")  # the entity types of hazards and symptoms
MAX_LINK_DISTANCE = 200  # in characters; the bound also keeps the running time linear in the text length
_CONTEXT_SIZE = 40  # in characters

type Mentions = list[Entity]


class EntityLinker:
    """Links the entities of one review. Mentions with equal `get_key` values are coreferent."""

    def __init__(self, text: str, entities: Sequence[Entity], get_key: Callable[[Entity], object]) -> None:
        self.text = text
        self._entities = entities
        self._get_key = get_key
        self._starts = [entity.start for entity in entities]
        self._incidental_cache: dict[int, bool] = {}

    def find_subjects(self, entity_type: str) -> Mentions:
        """Return the non-incidental mentions of `entity_type`, whether or not they have a problem."""
        return [
            entity
            for entity in self._entities
            if entity.type == entity_type and not self._is_incidental(entity)
        ]

    def find_links(self, problem: Entity, entity_type: str) -> Mentions:
        """Return the mentions of `entity_type` that `problem` concerns, or none if that is ambiguous."""
        candidates = [
            entity
            for entity in self._get_entities_between(
                problem.start - MAX_LINK_DISTANCE, problem.end + MAX_LINK_DISTANCE
            )
            if entity.type == entity_type and not self._is_incidental(entity)
        ]
        if not candidates:
            return []
        return self._link_within_clause(problem, candidates) or self._link_across_clauses(
            problem, candidates, entity_type
        )

    def is_same_clause(self, problem: Entity, mention: Entity) -> bool:
        return self._get_clause(problem) == self._get_clause(mention)

    def is_about_other_seller(self, problem: Entity) -> bool:
        """Return whether `problem` concerns another seller, as in 上次在别家买的都烂了."""
        if not cues.OTHER_SELLER.search(self.text, max(problem.start - _CONTEXT_SIZE, 0), problem.start):
            return False
        start, _ = self._get_clause(problem)
        before = self.text[self._get_clause_at(max(start - 2, 0))[0] : problem.start][-_CONTEXT_SIZE:]
        return any(
            not re.search(r"(?:比|不如|不及|没有?|去|像|跟|和|还是).{0,4}$", before[: match.start()])
            and re.match(r".{0,5}(?:买|订|寄|发|的)", before[match.end() - 1 :])
            and not cues.CURRENT_SELLER.search(before, match.end())
            and not cues.PRAISE.search(before[match.end() :])
            for match in cues.OTHER_SELLER.finditer(before)
        )

    def _link_within_clause(self, problem: Entity, candidates: Mentions) -> Mentions:
        in_clause = [entity for entity in candidates if self.is_same_clause(problem, entity)]
        before = [entity for entity in in_clause if entity.end <= problem.start]
        after = in_clause[len(before) :]
        modifier = after and cues.MODIFIER.fullmatch(self.text, problem.end, after[0].start)
        # Without commas, 荔枝有虫龙眼没有 puts the next clause's subject right after the hazard.
        if modifier and (not before or "的" in modifier[0]):
            return self._group_conjuncts(after, 0)
        if before:
            return self._drop_uncertain_group(self._group_conjuncts(before, -1), problem)
        return after if len(after) == 1 and self.text[after[0].start - 1] == "是" else []  # 烂桃是甲店的

    def _link_across_clauses(self, problem: Entity, candidates: Mentions, entity_type: str) -> Mentions:
        start, _ = self._get_clause(problem)
        before = [entity for entity in candidates if entity.end <= problem.start]
        left_context = (
            self.text[max(before[-1].end, problem.start - _CONTEXT_SIZE) : problem.start] if before else ""
        )
        if len({self._get_key(entity) for entity in before}) == 2:
            for cue, index in ((cues.FORMER, 0), (cues.LATTER, -1)):
                if cue.search(left_context) and not (
                    index == 0 and cues.LATTER.search(self.text, start, problem.start)
                ):
                    return [before[index]]
        if (entity_type != "FRU" and self.is_about_other_seller(problem)) or cues.THE_OTHER.search(
            left_context
        ):
            return []
        remaining = [entity for entity in candidates if not self._is_excluded(entity, problem)]
        if len({self._get_key(entity) for entity in remaining}) == 1 and not (
            self._has_competitor(remaining[0]) and self._is_uncertain(problem)
        ):
            return remaining[:1]
        if not before or before[-1] not in remaining or self._is_uncertain(problem):
            return []
        group = self._group_conjuncts(before, -1)
        if len(group) > 1:
            return group if cues.UNIVERSAL_QUANTIFIER.search(left_context) else []
        # Among several candidates, the last one mentioned is the topic until its sentence ends.
        competitors = [
            entity for entity in before[:-1] if self.is_same_clause(entity, group[0]) and entity in remaining
        ]
        return (
            [] if competitors or cues.SENTENCE_END.search(self.text, group[0].end, problem.start) else group
        )

    def _drop_uncertain_group(self, group: Mentions, problem: Entity) -> Mentions:
        return [] if len(group) > 1 and self._is_uncertain(problem) else group

    def _is_uncertain(self, problem: Entity) -> bool:
        return bool(
            cues.UNCERTAINTY.search(
                self.text, max(problem.start - _CONTEXT_SIZE, 0), problem.end + _CONTEXT_SIZE
            )
        )

    def _group_conjuncts(self, mentions: Mentions, index: int) -> Mentions:
        """Return the first (`index` 0) or last (-1) mention with its conjuncts, as in 苹果和梨."""
        ordered = mentions if index == 0 else mentions[::-1]
        group = ordered[:1]
        for entity in ordered[1:]:
            left, right = sorted((group[-1], entity), key=lambda mention: mention.start)
            if not cues.CONJUNCTION.fullmatch(self.text, left.end, right.start):
                break
            group.append(entity)
        return group if index == 0 else group[::-1]

    def _is_incidental(self, mention: Entity) -> bool:
        if mention.start not in self._incidental_cache:
            self._incidental_cache[mention.start] = self._has_incidental_cue(mention)
        return self._incidental_cache[mention.start]

    def _has_incidental_cue(self, mention: Entity) -> bool:
        earlier = [
            entity
            for entity in self._get_entities_between(mention.start - 12, mention.end)
            if entity.type == mention.type
        ]
        start = self._group_conjuncts(earlier, -1)[0].start  # in 比苹果和梨都小, the cue precedes both
        before = self.text[max(start - 12, 0) : start]
        if cues.INCIDENTAL_BEFORE.search(before) or cues.INCIDENTAL_AFTER.match(self.text, mention.end):
            return True
        return mention.type == "ECP" and bool(
            cues.CARRIER_AFTER.match(self.text, mention.end) or cues.POSTING_BEFORE.search(before)
        )

    def _is_excluded(self, mention: Entity, problem: Entity) -> bool:
        """Return whether the review states that `mention`, in another clause, is not at fault."""
        start, end = self._get_clause(mention)
        start, end = (
            max(start, mention.start - _CONTEXT_SIZE),
            min(end, mention.end + _CONTEXT_SIZE),
        )
        before, after = self.text[start : mention.start], self.text[mention.end : end]
        is_rejected = cues.REJECTION.search(before + after[:4])
        if mention.start > problem.start:
            has_own_problem = any(
                entity.type in PROBLEM_TYPES for entity in self._get_entities_between(mention.end, end)
            )
            is_alternative = cues.ALTERNATIVE.search(before) and not is_rejected
            return bool(
                is_alternative
                or cues.PRAISE.search(after)
                or (has_own_problem and self._has_competitor(mention))
            )
        if cues.NEXT_TIME.search(before) and not is_rejected:
            return True
        between = self.text[end : problem.start]
        if cues.ANOTHER.search(between) and mention.type == "FRU" and cues.PRAISE.search(after):
            return True
        if cues.PRAISE.search(after) or cues.EARLIER.search(before):
            return self._has_competitor(mention) or not (
                cues.CONTRAST.search(between) or cues.CURRENT_SELLER.search(between)
            )
        return False

    def _has_competitor(self, mention: Entity) -> bool:
        nearby = self._get_entities_between(
            mention.start - MAX_LINK_DISTANCE, mention.end + MAX_LINK_DISTANCE
        )
        return any(
            entity.type == mention.type and self._get_key(entity) != self._get_key(mention)
            for entity in nearby
        )

    def _get_entities_between(self, start: int, end: int) -> Sequence[Entity]:
        return self._entities[bisect_left(self._starts, start) : bisect_left(self._starts, end)]

    def _get_clause(self, entity: Entity) -> tuple[int, int]:
        return self._get_clause_at(entity.start)

    def _get_clause_at(self, position: int) -> tuple[int, int]:
        starts, ends = self._clauses
        index = bisect_right(starts, position) - 1
        return starts[index], ends[index]

    @cached_property
    def _clauses(self) -> tuple[list[int], list[int]]:
        boundaries = list(cues.CLAUSE_END.finditer(self.text))
        return [0, *(match.end() for match in boundaries)], [
            *(match.start() for match in boundaries),
            len(self.text),
        ]
