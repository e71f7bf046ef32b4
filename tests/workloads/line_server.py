"""line_server.cpp in Python."""

import os
import sys


def make_objects(count: int) -> list[bytes]:
    return [b"x" * (24 + index % 7 * 16) for index in range(count)]


CATALOGUE = make_objects(200_000)
LEAKED: list[list[int]] = []


def main() -> None:
    every = int(sys.argv[1])
    request = 0
    while line := os.read(0, 1):
        request += 1
        make_objects(500)
        if request % every == 0:
            LEAKED.append([request] * (every * 32))
        os.write(1, line)


if __name__ == "__main__":
    main()
