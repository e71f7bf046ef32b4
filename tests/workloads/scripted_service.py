"""A paced service that keeps something from each request, and makes over ten times as much garbage.

    scripted_service.py SHAPE KIB_PER_SECOND SECONDS [ENTRIES]

With ENTRIES it is the healthy twin: its collection is full from the start, and drops as much as it gains. It prints
the time and the bytes of the leaked type so far. Every key and value holds $SECRET, which no report may show.
"""

from __future__ import annotations

import collections
import functools
import itertools
import json
import os
import sys
import time
import tracemalloc
import types
from collections.abc import Callable
from typing import Any, ClassVar

SECRET = os.environ.get("SECRET", "hunter2")
TICK_SECONDS = 0.05
GARBAGE_FACTOR = 12
SLOW_REQUESTS_ONE_IN = 2


class Order:
    def __init__(self, customer: str) -> None:
        self.customer = customer
        self.state = "new"
        self.items = 1
        self.paid = False
        self.note = None
        self.coupon = None


class Request:
    """Garbage that only the collector frees, and that lives long enough to grow old."""

    def __init__(self, body: str) -> None:
        self.body = body
        self.headers = [[self, index] for index in range(12)]


class Link:
    def __init__(self, text: str, older: Link | None) -> None:
        self.text = text
        self.older = older


class Audit:
    __slots__ = ("records",)

    def __init__(self) -> None:
        self.records: list[bytes] = []


class App:
    uploads: ClassVar[collections.deque[bytes]] = collections.deque()

    def __init__(self) -> None:
        self.audit = Audit()
        self.newest: Link | None = None
        self.history: dict[str, list[str]] = {f"{SECRET}{user}": [] for user in range(300)}


def make_filter() -> Callable[[str], bool]:
    seen: set[str] = set()

    def is_new(key: str) -> bool:
        known = key in seen
        seen.add(key)
        return not known

    return is_new


def text_of(number: int, length: int) -> str:
    return f"{SECRET}{number}".ljust(length, "x")


@functools.cache
def render(number: int) -> str:
    return text_of(number, 1500)


orders: list[Order] = []
sessions: dict[str, str] = {}
app = App()
is_new = make_filter()
tenants = types.SimpleNamespace()
setattr(tenants, SECRET, [])
in_flight: collections.deque[Request] = collections.deque(maxlen=200)
requests = itertools.count()


def size_of(value: object) -> int:
    return -(-sys.getsizeof(value) // 16) * 16


@functools.cache
def order_bytes() -> int:
    """With its attributes, which `getsizeof` leaves out."""
    tracemalloc.start()
    kept = [Order(SECRET) for _ in range(5000)]
    traced = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    return (traced - sys.getsizeof(kept)) // len(kept)


def keep(shape: str, number: int, backlog: list[str]) -> int:
    """Returns the bytes of the leaked type that it added."""
    value: Any = text_of(number, 200)
    if shape == "instances":
        orders.append(Order(SECRET))
        return order_bytes()
    if shape == "strings":
        key = text_of(number, 24)
        sessions[key] = value
        return size_of(key) + size_of(value)
    if shape == "attribute":
        app.audit.records.append(value := text_of(number, 3000).encode())
    elif shape == "class":
        App.uploads.append(value := text_of(number, 150_000).encode())
    elif shape == "nested":
        app.history[f"{SECRET}{number % len(app.history)}"].append(value)
    elif shape == "closure":
        is_new(value)
    elif shape == "lru_cache":
        value = render(number)
    elif shape == "keyed":
        getattr(tenants, SECRET).append(value)
    elif shape == "chain":
        app.newest = Link(value := text_of(number, 3000), app.newest)
    elif shape == "local":
        backlog.append(value)
    else:
        sys.exit(f"there is no shape {shape}")
    return size_of(value)


def drop_oldest(shape: str, number: int) -> None:
    if shape == "instances":
        del orders[0]
    elif shape == "strings":
        del sessions[text_of(number, 24)]
    else:
        sys.exit(f"{shape} has no healthy twin")


def make_garbage(amount: float) -> None:
    while amount > 0:
        body = json.dumps({"user": SECRET, "page": text_of(int(amount), 4000)})
        page = json.loads(body)["page"]
        if next(requests) % SLOW_REQUESTS_ONE_IN == 0:
            in_flight.append(Request(page))
        amount -= 3 * len(body)


def main() -> None:
    shape, rate, seconds = sys.argv[1], float(sys.argv[2]) * 1024, float(sys.argv[3])
    entries = int(sys.argv[4]) if len(sys.argv) > 4 else 0
    backlog: list[str] = []
    for number in range(entries):
        keep(shape, number, backlog)
    number, kept, started = entries, 0, time.monotonic()
    while (elapsed := time.monotonic() - started) < seconds:
        before = kept
        while kept < rate * elapsed:
            kept += keep(shape, number, backlog)
            if entries:
                drop_oldest(shape, number - entries)
            number += 1
        make_garbage(GARBAGE_FACTOR * (kept - before))
        print(f"{time.time():.3f} {0 if entries else kept}", flush=True)
        time.sleep(TICK_SECONDS)


if __name__ == "__main__":
    main()
