import asyncio
import time

from kubekit.live.connection import ApiError
from kubekit.live.workqueue import WorkQueue


def handled_until(last, prepare, handle=None, workers=1):
    """The keys that the queue hands out, up to and including `last`."""

    async def scenario():
        queue, seen, done = WorkQueue("test", first_pause=0.01), [], asyncio.Event()

        async def record(key):
            seen.append(key)
            if key == last:
                done.set()
            elif handle:
                await handle(queue, key, seen)

        prepare(queue)
        running = asyncio.create_task(queue.run(record, workers))
        await asyncio.wait_for(done.wait(), 60)
        running.cancel()
        return seen

    return asyncio.run(scenario())


def test_a_key_waits_once_however_often_it_is_added():
    assert handled_until("end", lambda queue: [queue.add(key) for key in ("a", "b", "a", "end")]) == ["a", "b", "end"]


def test_a_key_added_while_it_is_handled_comes_again_but_never_to_two_workers_at_once():
    async def handle(queue, key, seen):
        queue.add("a" if len(seen) == 1 else "end")
        for _ in range(10 if len(seen) == 1 else 0):
            await asyncio.sleep(0)
        seen.append("done")

    assert handled_until("end", lambda queue: queue.add("a"), handle, workers=2) == ["a", "done", "a", "done", "end"]


def test_a_key_that_fails_is_retried_after_longer_and_longer_pauses():
    times = []

    async def handle(queue, key, seen):
        times.append(time.monotonic())
        if len(seen) < 5:
            raise ApiError(500, "down")
        queue.add("end")

    assert handled_until("end", lambda queue: queue.add("a"), handle) == ["a"] * 5 + ["end"]
    assert times[-1] - times[-2] >= 0.08


def test_the_earliest_of_several_times_holds():
    assert handled_until("a", lambda queue: [queue.add_after("a", delay) for delay in (3600, 0.01, 3600)]) == ["a"]
