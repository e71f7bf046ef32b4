"""Prints, as OpenMetrics, the last 12 hours of a small cluster as cAdvisor and kube-state-metrics would report it.

    cluster_series.py END_IN_UNIX_SECONDS
"""

import hashlib
import math
import random
import sys
from collections.abc import Callable

MIB = 2**20
HOURS = 12
END = int(sys.argv[1])
RSS = "container_memory_rss"
WORKING_SET = "container_memory_working_set_bytes"
SPEC_LIMIT = "container_spec_memory_limit_bytes"

Curve = Callable[[float], float]  # MiB at an age in hours
families: dict[str, list[str]] = {}


def write(metric: str, labels: dict[str, str], hours: tuple[float, float], curve: Curve, seconds: int = 60) -> None:
    text = ",".join(f'{name}="{value}"' for name, value in labels.items())
    first, last = (END - round((HOURS - hour) * 3600) for hour in hours)
    families.setdefault(metric, []).extend(
        f"{metric}{{{text}}} {curve((time - first) / 3600) * MIB:.0f} {time}" for time in range(first, last, seconds)
    )


def names(target: str) -> dict[str, str]:
    return dict(zip(("namespace", "pod", "container"), target.split("/"), strict=True))


def run(
    target: str,
    curve: Curve,
    limit: float = 0,
    hours: tuple[float, float] = (0, HOURS),
    metric: str = RSS,
    uid: str = "0a1b2c3d-1111-2222-3333-444455556666",
    **more: str,
) -> None:
    """One life of a container, under an id of its own."""
    container_id = hashlib.sha256(f"{target}{hours}".encode()).hexdigest()[:16]
    labels = names(target) | {"id": f"/kubepods/pod{uid}/{container_id}"} | more
    write(metric, labels, hours, curve, 30 if curve is teeth else 60)
    write(SPEC_LIMIT, labels, hours, lambda _: limit, 600)


def level(size: float) -> Curve:
    return lambda _: size + random.uniform(-1, 1)


def leak(size: float, per_hour: float) -> Curve:
    return lambda age: size + per_hour * age + random.uniform(-1, 1)


def warm_up(age: float) -> float:
    return 400 - 200 * math.exp(-age * 10) + random.uniform(-1, 1)


def teeth(age: float) -> float:
    """Read once a minute, a period of a little under that looks like a slow ramp."""
    return 300 + 200 * (age * 3600 / 59.95 % 1)


random.seed(1)
# A leak through three pods that overlap, scraped by two Prometheus replicas, beside its pod's and its pause's series.
# The last has 600 MiB at the end, and 424 to go.
for suffix, span in (("7d9f6c5b84-x2k9p", (0, 4.05)), ("5c8d7f9b66-b7wqz", (4, 8.05)), ("6b4f8c7d59-m4n5p", (8, 12))):
    for replica in "ab":
        run(f"shop/cart-{suffix}/app", leak(200, 100), 1024, span, prometheus_replica=replica)
    run(f"shop/cart-{suffix}/", leak(200, 100), 1024, span)
    run(f"shop/cart-{suffix}/POD", level(1), 0, span)
    run(f"shop/twin-{suffix}/app", warm_up, 1024, span)
    run(f"shop/mended-{suffix}/app", leak(200, 100) if span[0] < 8 else level(200), 1024, span)

# Replicas of different sizes come and go, and none leaks. In another workload one does.
for index, suffix in enumerate(("x2k9p", "b7wqz", "m4n5p")):
    run(f"shop/web-7d9f6c5b84-{suffix}/app", level(100 + 150 * index), 1024, (3 * index, 12))
    run(f"shop/db-{index}/db", leak(300, 20) if index == 1 else level(900), 4096)

for kill in range(8):
    run("shop/loop-7d9f6c5b84-x2k9p/app", leak(50, 600), 256, (9.2 + 0.35 * kill, 9.2 + 0.35 * kill + 0.34))

# Level, until a burst takes it to its limit.
for life in ((0, 3.5), (3.5, 7), (7, 10.5), (10.5, 12)):
    run("shop/bursts-0/app", lambda age: 500 if age > 3.46 else 100, 512, life)

run("shop/collector-0/app", teeth, 1024)
run("shop/files-0/app", level(100), 1024)
run("shop/files-0/app", leak(100, 70), 1024, metric=WORKING_SET)
run("shop/gaps-0/app", level(300), 1024, (0, 3))
write(RSS, names("shop/gaps-0/app"), (7, 12), level(300), 300)
run("shop/deleted-0/app", leak(200, 100), 1024, (0, 6))
run("shop/unseen-0/app", lambda _: 0)

# Its limit is known only to kube-state-metrics.
run("pay/tight-0/app", level(490))
for resource, curve in (("cpu", level(9000)), ("memory", lambda _: 512)):
    write("kube_pod_container_resource_limits", names("pay/tight-0/app") | {"resource": resource}, (0, 12), curve, 600)
run("pay/unlimited-0/app", leak(200, 30), metric=WORKING_SET)

# Only the agent sees this one's tmpfs.
run("pay/tmpfs-0/app", level(100), 4096)
write("memscout_memory_held_bytes", names("pay/tmpfs-0/app") | {"target": "pay/tmpfs-0/app"}, (0, 12), leak(100, 50))

run("kube-system/etcd-node-1/etcd", level(200), uid="c" * 32)
run("edge/api-0/app", level(200), 4096, cluster="east")
run("edge/api-0/app", leak(200, 40), 4096, cluster="west")

for lines in families.values():
    print("\n".join(lines))
print("# EOF")
