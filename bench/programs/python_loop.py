"""Usage: python_loop.py DEPTH PAIRS. Times a pure Python loop, DEPTH calls deep, with samples and without in turn."""
import ctypes
import platform
import signal
import sys
import time

RT_SIGPROCMASK = {"x86_64": 14, "aarch64": 135}[platform.machine()]
SAMPLING_SIGNAL = ctypes.c_uint64(1 << (signal.SIGRTMAX - 7 - 1))


def mask(how):
    """By a raw system call, since the collector keeps its signal out of the masks that a program sets."""
    ctypes.CDLL(None).syscall(ctypes.c_long(RT_SIGPROCMASK), how, ctypes.byref(SAMPLING_SIGNAL), None, ctypes.c_long(8))


def loop():
    start = time.thread_time()
    total = 0.0
    for i in range(1_000_000):
        total += i * 0.5
    return time.thread_time() - start


def pairs():
    for _ in range(int(sys.argv[2])):
        mask(signal.SIG_BLOCK)
        plain = loop()
        mask(signal.SIG_UNBLOCK)
        print("ratio", loop() / plain)


# Each caller is a function of its own, since a recursion is cheaper to read.
call = pairs
for level in range(int(sys.argv[1])):
    call = eval(compile("lambda: inner()", f"layer_{level // 3}.py", "eval"), {"inner": call})
call()
