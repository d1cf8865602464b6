"""Coroutines that go on in whichever thread resumes them, and hold no thread while they wait.

With asyncio, every step would also wake the event loop's thread, which made an answer cost a tenth more.
"""

import threading
import types
from collections.abc import Awaitable, Callable, Coroutine, Generator
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

Resume = Callable[..., None]


def run(coroutine: Coroutine[Any, Any, None], result: Any = None) -> None:
    """Until its next pause. It must handle its own errors, as nobody waits for it."""
    first = threading.Lock()

    def resume(result: Any = None) -> None:
        if first.acquire(blocking=False):
            run(coroutine, result)

    with suppress(StopIteration):
        coroutine.send(result)(resume)


@types.coroutine
def pause(arrange: Callable[[Resume], object]) -> Generator[Any, Any, Any]:
    """`arrange` is given a function. The first call of it ends the pause, with its argument as the result."""
    return (yield arrange)


class Lane:
    """Threads with a queue of their own."""

    def __init__(self, threads: int) -> None:
        self.queue: SimpleQueue[Resume] = SimpleQueue()
        for _ in range(threads):
            threading.Thread(target=self._work, daemon=True).start()

    def turn(self) -> Awaitable[None]:
        """What follows runs in one of these threads, until the next pause."""
        return pause(self.queue.put)

    def _work(self) -> None:
        while True:
            self.queue.get()()
