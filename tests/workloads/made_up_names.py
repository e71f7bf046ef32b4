"""Leaks under names that it makes from $SECRET at run time, in each way that Python has, and under one of its own."""

import collections
import dataclasses
import os
import sys
import time
import types


class Box:
    pass


def main() -> None:
    secret = os.environ["SECRET"]
    made_up_class = type(secret + "_class", (), {"__module__": secret + "_package"})
    made_up_tuple = collections.namedtuple(secret + "_tuple", "a b c")  # type: ignore[misc]
    row = dataclasses.make_dataclass("Row", [secret + "_field"])([])
    slotted = type("Slotted", (), {"__slots__": (secret + "_slot",)})()
    box = Box()
    module = sys.modules[secret + "_module"] = types.ModuleType(secret + "_module")
    owners = {secret + "_slot": slotted, secret + "_attribute": box, secret + "_global": sys.modules[__name__]}
    for name, owner in (owners | {"cache": module}).items():
        setattr(owner, name, [])
    evaluated: dict[str, object] = {}
    exec(f"def {secret}_function({secret}_default=[]): pass", evaluated)
    default = evaluated[secret + "_function"].__defaults__[0]  # type: ignore[attr-defined]
    KEPT.extend([row, slotted, box, evaluated[secret + "_function"]])

    def piles() -> list[list[object]]:
        return [getattr(row, secret + "_field"), module.cache, default, ORDERS] + [
            getattr(owner, name) for name, owner in owners.items()
        ]

    for number in range(6000):
        for pile in piles():
            pile.extend((made_up_class(), made_up_tuple._make([number] * 3)) for _ in range(200))
        print(time.time(), flush=True)
        time.sleep(0.1)


KEPT: list[object] = []
ORDERS: list[object] = []

if __name__ == "__main__":
    main()
