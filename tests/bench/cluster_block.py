"""Writes one block for Prometheus: a large cluster's last 3 days, scraped every 30 s.

    cluster_block.py FOLDER CONTAINERS

These are too many samples to pass through promtool as text. Here the series share a few curves, and so their chunks.
A workload's name begins with its curve's. The format is that of Prometheus's tsdb/docs/format.
"""

import hashlib
import json
import math
import random
import struct
import sys
import time
from collections.abc import Callable
from pathlib import Path

MIB = 2**20
HOURS = 72
SCRAPE_MS = 30_000
CHUNK_SAMPLES = 120  # an hour
START_MS = (int(time.time()) - HOURS * 3600) * 1000
BLOCK_ID = "01HZZZZZZZZZZZZZZZZZZZZZZZ"

CURVES: dict[str, Callable[[float], float]] = {  # MiB at an age in hours
    "leaky": lambda age: 200 + 8 * age + random.uniform(0, 5),
    "tight": lambda _: 970 + random.uniform(0, 20),
    "level": lambda _: 300 + random.uniform(0, 10),
    "teeth": lambda age: 300 + 150 * (age * 7.3 % 1),
    "daily": lambda age: 400 + 40 * math.sin(age * math.pi / 12) + random.uniform(0, 20),
    "warms": lambda age: 500 - 300 * math.exp(-age * 6) + random.uniform(0, 2),
}
HEALTHY = ("level", "teeth", "daily", "warms")


def crc_of_byte(value: int) -> int:
    for _ in range(8):
        value = value >> 1 ^ (0x82F63B78 if value & 1 else 0)
    return value


CRC_TABLE = [crc_of_byte(value) for value in range(256)]


def with_crc32c(data: bytes) -> bytes:
    crc = 0xFFFFFFFF
    for byte in data:
        crc = CRC_TABLE[(crc ^ byte) & 255] ^ crc >> 8
    return data + struct.pack(">I", crc ^ 0xFFFFFFFF)


def varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def text(value: str) -> bytes:
    return varint(len(value)) + value.encode()


def table(entries: list[bytes]) -> bytes:
    content = struct.pack(">I", len(entries)) + b"".join(entries)
    return struct.pack(">I", len(content)) + with_crc32c(content)


def xor_chunk(start_ms: int, values: list[float]) -> bytes:
    def bits_of(data: bytes) -> str:
        return "".join(f"{byte:08b}" for byte in data)

    words = [int.from_bytes(struct.pack(">d", value), "big") for value in values]
    bits = f"{len(words):016b}" + bits_of(varint(2 * start_ms)) + f"{words[0]:064b}"
    for index in range(1, len(words)):
        bits += bits_of(varint(SCRAPE_MS)) if index == 1 else "0"
        change = f"{words[index] ^ words[index - 1]:064b}".rstrip("0")
        leading = min(change.find("1"), 31)
        bits += f"11{leading:05b}{len(change) - leading:06b}{change[leading:]}" if change else "0"
    bits += "0" * (-len(bits) % 8)
    return int(bits, 2).to_bytes(len(bits) // 8, "big")


chunks = bytearray(b"\x85\xbd\x40\xdd\x01\0\0\0")


def store(curve: Callable[[float], float], first_hour: int, hours: int) -> bytes:
    """Writes one life's chunks, and returns the list of them as the index has it."""
    listing, length_ms, before = varint(hours), (CHUNK_SAMPLES - 1) * SCRAPE_MS, 0
    for hour in range(hours):
        start_ms, offset = START_MS + (first_hour + hour) * 3_600_000, len(chunks)
        data = xor_chunk(start_ms, [round(curve(hour + i / CHUNK_SAMPLES) * 256) * 4096 for i in range(CHUNK_SAMPLES)])
        chunks.extend(varint(len(data)) + with_crc32c(b"\x01" + data))
        listing += varint(SCRAPE_MS if hour else 2 * start_ms) + varint(length_ms)
        listing += varint(2 * (offset - before) if hour else offset)
        before = offset
    return listing


def all_series(containers: int) -> list[tuple[list[tuple[str, str]], bytes]]:
    """Workloads have two replicas. One in a hundred leaks, one is tight, and every fifth is redeployed twice."""
    spans = ((0, 72), (0, 24), (24, 24), (48, 24))
    curves = CURVES | {"limit": lambda _: 1024}
    stored = {(name, span): store(curve, *span) for name, curve in curves.items() for span in spans}
    series = []
    for number in range(containers):
        workload = number // 2
        curve = {1: "leaky", 2: "tight"}.get(workload % 100, HEALTHY[workload % len(HEALTHY)])
        for span in spans[1:] if workload % 5 == 0 else spans[:1]:
            digest = hashlib.sha256(f"{number}{span}".encode()).hexdigest()
            uid = "_".join((digest[:8], digest[8:12], digest[12:16], digest[16:20], digest[20:32]))
            labels = {
                "namespace": f"team-{workload % 50}",
                "pod": f"{curve}{workload}-7d9f6c5b8{'456'[span[0] // 24]}-x2k9{'pq'[number % 2]}",
                "container": "app",
                "id": f"/kubepods.slice/kubepods-pod{uid}.slice/cri-containerd-{digest}.scope",
                "name": digest,
                "image": f"lab.invalid/app{workload}:1",
                "job": "kubelet",
                "node": f"node-{number % 200}",
            }
            for metric in ("memory_rss", "memory_working_set_bytes", "spec_memory_limit_bytes"):
                listing = stored["limit" if "limit" in metric else curve, span]
                series.append((sorted((labels | {"__name__": f"container_{metric}"}).items()), listing))
    return sorted(series)


def index_of(series: list[tuple[list[tuple[str, str]], bytes]]) -> bytearray:
    symbols = sorted({word for labels, _ in series for label in labels for word in label})
    reference = {word: varint(number) for number, word in enumerate(symbols)}
    index = bytearray(b"\xba\xaa\xd7\x00\x02") + table([text(word) for word in symbols])
    series_start = len(index)
    postings: dict[tuple[str, str], list[bytes]] = {}
    for labels, listing in series:
        index += bytes(-len(index) % 16)
        for label in [("", ""), *labels]:
            postings.setdefault(label, []).append(struct.pack(">I", len(index) // 16))
        entry = varint(len(labels)) + b"".join(reference[name] + reference[value] for name, value in labels) + listing
        index += varint(len(entry)) + with_crc32c(entry)
    postings_start = len(index)
    offsets = []
    for (name, value), ids in sorted(postings.items()):
        offsets.append(varint(2) + text(name) + text(value) + varint(len(index)))
        index += table(ids)
    contents = struct.pack(">6Q", 5, series_start, 0, 0, postings_start, len(index))
    return index + table(offsets) + with_crc32c(contents)


random.seed(1)
block = Path(sys.argv[1]) / BLOCK_ID
(block / "chunks").mkdir(parents=True)
(block / "index").write_bytes(index_of(all_series(int(sys.argv[2]))))
(block / "chunks" / "000001").write_bytes(chunks)
times = {"minTime": START_MS, "maxTime": START_MS + HOURS * 3_600_000}
(block / "meta.json").write_text(json.dumps({"ulid": BLOCK_ID, "version": 1, "compaction": {"level": 1}} | times))
