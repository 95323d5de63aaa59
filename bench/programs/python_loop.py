"""Usage: python_loop.py DEPTH ROUNDS. Prints the time of each round of a pure Python loop, DEPTH calls deep."""
import sys
import time


def loop():
    total = 0.0
    for i in range(4_000_000):
        total += i * 0.5
    return total


def rounds():
    for _ in range(int(sys.argv[2])):
        start = time.perf_counter()
        loop()
        print("round-ms", (time.perf_counter() - start) * 1e3)


# Each caller is a function of its own, since a recursion is cheaper to read.
call = rounds
for level in range(int(sys.argv[1])):
    call = eval(compile("lambda: inner()", f"layer_{level // 3}.py", "eval"), {"inner": call})
call()
