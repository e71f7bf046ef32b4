"""Keeps a large dict and does nothing but replace its values. For each line of input it prints a round's CPU time."""

import sys
import time

ENTRIES = 400_000
ROUND = 20_000


def main() -> None:
    kept = {number: [str(number)] for number in range(ENTRIES)}
    for round_number, _ in enumerate(sys.stdin):
        started = time.thread_time()
        for number in range(round_number * ROUND, (round_number + 1) * ROUND):
            kept[number % ENTRIES][0] = str(number)
        print(time.thread_time() - started, flush=True)


if __name__ == "__main__":
    main()
