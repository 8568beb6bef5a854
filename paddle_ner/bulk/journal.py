"""The entities predicted so far, stored beside the output so that an interrupted run can resume."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from paddle_ner.text.spans import AttributedEntity, Entity, Prediction

# One text's entities, as [start, end, type, score] and then any attributes. From a model with heads, it is
# {"entities": ..., "verdicts": ...}.
type JournalRow = list[list[Any]] | dict[str, Any]


class Journal:
    """The first line is the job's ID. Each later line holds the entities of one batch of rows, in order."""

    def __init__(self, stream: BinaryIO, job_id: str) -> None:
        self._stream = stream
        stream.seek(0)
        if stream.readline() != (header := f"{job_id}\n".encode()):
            stream.truncate(0)
            stream.write(header)

    def read_batches(self) -> Iterator[list[JournalRow]]:
        """Yield the stored batches, and discard a truncated last line. Exhaust it before appending."""
        while line := self._stream.readline():
            try:
                rows = json.loads(line[: line.index(b"\n")])
            except ValueError:
                self._stream.truncate(self._stream.tell() - len(line))
                return
            yield rows

    def append_batch(self, predictions: Sequence[Sequence[Entity]]) -> None:
        self._stream.write(json.dumps(list(map(_encode_row, predictions))).encode() + b"\n")
        self._stream.flush()


@contextmanager
def open_journal(path: Path, job_id: str) -> Iterator[Journal]:
    """Open a private journal, which is deleted only if the block succeeds. Another job's is truncated."""
    with open(path, "a+b", opener=lambda name, flags: os.open(name, flags, 0o600)) as stream:
        yield Journal(stream, job_id)
    path.unlink()


def decode_row(row: JournalRow, text: str) -> list[Entity]:
    """Return the prediction for `text` that `row` stores."""
    if isinstance(row, dict):
        return Prediction(decode_row(row["entities"], text), row["verdicts"])
    entities: list[Entity] = []
    for start, end, entity_type, score, *attributes in row:
        fields = start, end, entity_type, text[start:end], score
        if attributes:
            values = {
                name: tuple(value) if isinstance(value, list) else value
                for name, value in attributes[0].items()
            }
            entities.append(AttributedEntity(*fields, values))
        else:
            entities.append(Entity(*fields))
    return entities


def _encode_row(entities: Sequence[Entity]) -> JournalRow:
    records = [
        [entity.start, entity.end, entity.type, entity.score, *filter(None, [entity.attributes])]
        for entity in entities
    ]
    return (
        {"entities": records, "verdicts": entities.verdicts} if isinstance(entities, Prediction) else records
    )
