"""Usage: storm.py SECONDS. Makes and frees frames, code and threads in every way at once, and checks the results."""
import asyncio
import importlib
import os
import sys
import threading
import time
import warnings

warnings.simplefilter("ignore")  # of forking with threads
sys.setswitchinterval(1e-4)
deadline = time.monotonic() + float(sys.argv[1])
failures = []


def count(depth):
    try:
        yield depth
    except KeyError:
        yield -1
    if depth:
        yield from count(depth - 1)


def generators():
    thrown = count(3)
    next(thrown), next(thrown)
    return sum(count(20)) == 210 and thrown.throw(KeyError()) == -1


def fail(depth):
    try:
        return fail(depth - 1) if depth else 1 // 0
    finally:
        depth = None


def exceptions():
    try:
        fail(400)  # deep enough that the interpreter maps and unmaps room for frames
    except ZeroDivisionError:
        return True
    return False


async def leaf(value):
    await asyncio.sleep(0)
    return value


async def branch():
    return sum(await asyncio.gather(*map(leaf, range(20))))


def coroutines():
    return asyncio.run(branch()) == 190


def imports():
    sys.modules.pop("colorsys", None)
    return importlib.import_module("colorsys").rgb_to_hsv(0, 0, 0) == (0, 0, 0)


def compiles():
    names = {}
    exec("def made(n):\n    return sorted(range(n), key=lambda i: -i)[0]", names)
    return names.pop("made")(200) == 199


def short_threads():
    results = []
    thread = threading.Thread(target=lambda: results.append(generators()))
    thread.start()
    thread.join()
    return results == [True]


def forks():
    child = os.fork()
    if child == 0:
        end = time.process_time() + 0.015
        while generators() and time.process_time() < end:
            pass
        os._exit(7)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 7


def repeat(*steps):
    while True:
        failures.extend(step.__name__ for step in steps if not step())
        if time.monotonic() > deadline:
            return


def outlive():
    """It is sampled without the GIL, while the interpreter ends and frees its frames."""
    import zlib
    data = os.urandom(1 << 18)
    while True:
        zlib.compress(data)


threading.Thread(target=outlive, daemon=True).start()
groups = [(generators, exceptions), (coroutines, compiles), (imports, short_threads)]
threads = [threading.Thread(target=repeat, args=group) for group in groups]
for thread in threads:
    thread.start()
repeat(forks, compiles)
for thread in threads:
    thread.join()
print(len(failures), "failures")
