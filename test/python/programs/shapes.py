"""Spends time below each kind of Python frame. A comment at a line's end is a mark that the tests look up."""
import asyncio
import atexit
import ctypes
import os
import threading
import time

# About 40 ms. No clock decides, as a thread that keeps reading its CPU clock can be missed on a shared core.
PASSES = 3_000_000


def spin(passes=PASSES):
    for _ in range(passes): pass  # loop


def inner():
    spin()  # inner


def outer():
    inner()  # outer


def numbers():
    yield 1
    spin()  # generator
    yield 2


def delegate():
    yield from numbers()  # delegate


async def task():
    await asyncio.sleep(0)
    spin()  # coroutine


async def gather():
    await task()  # await


def worker():
    spin()  # worker


def sleeper():
    time.sleep(0.5)  # sleep


def compare(first, second):
    spin()  # compare
    return 0


def sort():
    signature = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)
    pair, size = (ctypes.c_int * 2)(), ctypes.c_size_t
    ctypes.CDLL(None).qsort(pair, size(2), size(4), signature(compare))  # qsort


class Grid:
    def __init__(self, passes):
        spin(passes)  # constructor


def construct():
    # After some calls, the interpreter runs a constructor through a frame of its own.
    for passes in [0] * 100 + [PASSES]:
        Grid(passes)  # construct


def recurse(depth):
    return recurse(depth - 1) if depth else spin()  # recurse


def handle():
    try:
        raise KeyError
    except KeyError:
        spin()  # handler


def größe():
    spin()


def 计算():
    spin()


def 𠮷():
    spin()


def allocate():
    return ctypes.CDLL(None).malloc(30_000_000)  # allocate


def write():
    block = bytes(1 << 20)
    with open("data", "wb", buffering=0) as file:
        for _ in range(600):
            os.pwrite(file.fileno(), block, 0)  # write


def farewell():
    spin()  # farewell


def main():
    # It is never sampled, so only the interpreter's list of threads leads to its frames.
    asleep = threading.Thread(target=sleeper)
    asleep.start()
    outer()  # main
    list(delegate())
    asyncio.run(gather())
    thread = threading.Thread(target=worker)
    thread.start()
    thread.join()
    kept = [step() for step in (sort, construct, handle, größe, 计算, 𠮷, allocate, write)]
    recurse(600)
    asleep.join()
    atexit.register(farewell)
    return kept


main()  # module
