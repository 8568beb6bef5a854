"""Dynamic batching: the texts of concurrent requests are tagged in one call."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from paddle_ner.text.spans import Entity

type EntityLists = list[list[Entity]]  # one list per text

BATCH_CHARACTERS = 8192  # a batch of this size admits no further request, which bounds the latency
# A client often sends its next request as soon as it has a response. A short linger time gives one large
# batch, whereas starting immediately would permanently split the clients into two small batches.
_LINGER_FRACTION = 0.15  # of the previous batch's duration
_MAX_LINGER_SECONDS = 0.05


class QueueFullError(Exception):
    """The server is at capacity, and the client should retry."""


class _PendingRequest(NamedTuple):
    texts: list[str]
    future: asyncio.Future[EntityLists]


class Batcher:
    """Must be used from the event loop. `predict` runs in one worker thread, one batch at a time."""

    def __init__(self, predict: Callable[[list[str]], EntityLists], max_pending_count: int) -> None:
        self._predict = predict
        self._max_pending_count = max_pending_count
        self._queue: deque[_PendingRequest] = deque()
        self._executor = ThreadPoolExecutor(1)
        self._worker_task: asyncio.Task[None] | None = None
        self._expected_request_count = 0
        self._linger_deadline = 0.0
        self.pending_count = 0  # requests that are queued or in the current batch

    async def tag_texts(self, texts: list[str]) -> EntityLists:
        """Enqueue `texts` and return their entities. Raise QueueFullError at `max_pending_count`."""
        if self.pending_count >= self._max_pending_count:
            raise QueueFullError
        request = _PendingRequest(texts, asyncio.get_running_loop().create_future())
        self._queue.append(request)
        if self._worker_task is None or self._worker_task.done():
            self._worker_task = asyncio.create_task(self._process_queue())
        self.pending_count += 1
        try:
            return await asyncio.shield(request.future)  # a cancelled request must not fail its batch
        finally:
            self.pending_count -= 1

    async def _process_queue(self) -> None:
        while self._queue:
            batch = await self._collect_batch()
            start_time = time.monotonic()
            await self._process_batch(batch)
            now = time.monotonic()
            self._expected_request_count = len(batch) + len(self._queue)
            self._linger_deadline = now + min(_LINGER_FRACTION * (now - start_time), _MAX_LINGER_SECONDS)

    async def _collect_batch(self) -> list[_PendingRequest]:
        batch: list[_PendingRequest] = []
        character_count = 0
        while character_count < BATCH_CHARACTERS:
            if self._queue:
                batch.append(self._queue.popleft())
                character_count += sum(map(len, batch[-1].texts))
            elif len(batch) < self._expected_request_count and time.monotonic() < self._linger_deadline:
                await asyncio.sleep(0.001)
            else:
                break
        return batch

    async def _process_batch(self, batch: list[_PendingRequest]) -> None:
        texts = [text for request in batch for text in request.texts]
        try:
            results = await asyncio.get_running_loop().run_in_executor(self._executor, self._predict, texts)
        except Exception as error:
            if len(batch) == 1:
                batch[0].future.set_exception(error)
                return
            for request in batch:  # retried individually, so that only the faulty request fails
                await self._process_batch([request])
            return
        start = 0
        for request in batch:
            request.future.set_result(results[start : start + len(request.texts)])
            start += len(request.texts)
