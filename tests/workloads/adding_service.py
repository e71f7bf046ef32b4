"""A paced service in which one line adds to a collection for good, while another adds and removes ten times as much.

    adding_service.py SHAPE SECONDS

The line to blame ends in "leaks:" and its shapes. Both lines add objects of one size, so they take over each other's
addresses. It prints the time, and the most CPU time that one request has taken since the line before, in microseconds.
"""

from __future__ import annotations

import collections
import itertools
import os
import queue
import sys
import threading
import time
from collections.abc import Callable

SECRET = os.environ.get("SECRET", "hunter2")
TICK_SECONDS = 0.05
REQUESTS_PER_TICK = 10
PASSING_PER_KEPT = 10
IN_FLIGHT = 2000  # a second's worth
THREADS = 3


class Order:
    def __init__(self) -> None:
        self.text = new_text()


numbers = itertools.count()
by_key: dict[str, str] = {}
texts: list[str] = []
orders: set[Order] = set()
recent: collections.deque[str] = collections.deque()
jobs: queue.Queue[str] = queue.Queue()
in_flight: collections.deque[str] = collections.deque()
open_orders: collections.deque[Order] = collections.deque()
slowest = 0.0


def new_text() -> str:
    return f"{SECRET}{next(numbers)}".ljust(3000, "x")


def pass_through(shape: str) -> None:
    if shape in ("dict", "threads"):
        by_key[key := new_text()] = SECRET
        if shape == "threads":
            time.sleep(0)
        del by_key[key]
    elif shape == "list":
        texts.append(new_text())
        texts.pop()
    elif shape == "set":
        orders.add(order := Order())
        orders.discard(order)
    elif shape == "slow_set":
        orders.add(order := Order())
        open_orders.append(order)
        if len(open_orders) > IN_FLIGHT // 20:
            orders.discard(open_orders.popleft())
    elif shape == "deque":
        recent.append(new_text())
        recent.pop()
    elif shape == "front":
        recent.appendleft(new_text())
        recent.popleft()
    elif shape == "slow_dict":
        in_flight.append(key := new_text())
        by_key[key] = SECRET
        if len(in_flight) > IN_FLIGHT:
            del by_key[in_flight.popleft()]
    elif shape == "slow_list":
        in_flight.append(text := new_text())
        texts.append(text)
        if len(in_flight) > IN_FLIGHT // 20:
            oldest = in_flight.popleft()
            del texts[texts.index(oldest, max(len(texts) - IN_FLIGHT // 10, 0))]


def remember(shape: str) -> None:
    if shape in ("dict", "slow_dict", "threads"):
        by_key[new_text()] = SECRET  # leaks: dict slow_dict threads
    elif shape in ("list", "slow_list"):
        texts.append(new_text())  # leaks: list slow_list
    elif shape == "extend":
        texts.extend([new_text(), new_text()])  # leaks: extend
    elif shape in ("set", "slow_set"):
        orders.add(Order())  # leaks: set slow_set
    elif shape == "deque":
        recent.append(new_text())  # leaks: deque
    elif shape == "front":
        recent.appendleft(new_text())  # leaks: front
    elif shape == "queue":
        jobs.put(new_text())  # leaks: queue
    else:
        sys.exit(f"there is no shape {shape}")


def serve(shape: str, seconds: float, keep: Callable[[str], None]) -> None:
    global slowest
    ends = time.monotonic() + seconds
    while time.monotonic() < ends:
        for _ in range(REQUESTS_PER_TICK):
            began = time.thread_time()
            for _ in range(PASSING_PER_KEPT):
                pass_through(shape)
            keep(shape)
            slowest = max(slowest, time.thread_time() - began)
        if threading.current_thread() is threading.main_thread():
            print(f"{time.time():.3f} {slowest * 1e6:.0f}", flush=True)
            slowest = 0
        time.sleep(TICK_SECONDS)


def main() -> None:
    shape, seconds = sys.argv[1], float(sys.argv[2])
    if shape == "made_up":  # no name may be given for it
        made: dict[str, Callable[[str], None]] = {}
        exec(compile(f"def {SECRET}(shape): texts.append(new_text())", __file__, "exec"), globals(), made)
        serve(shape, seconds, made[SECRET])
        return
    for _ in range(THREADS - 1 if shape == "threads" else 0):
        threading.Thread(target=serve, args=(shape, seconds, lambda _: None), daemon=True).start()
    serve(shape, seconds, remember)


if __name__ == "__main__":
    main()
