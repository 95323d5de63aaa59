"""Prints the line table of every function in some large modules, with the line that Python gives each instruction."""
import argparse
import asyncio.base_events
import dis
import json
import sys
import typing

# Steps of hundreds of lines and instructions, forwards and back, need several entries each.
JUMPS = "def far(a):\n    while a:\n" + "\n" * 700 + "        a = [" + "a + a, " * 400 + "]\n    return a\n"


def lines_of(code):
    lines = [None] * (len(code.co_code) // 2)
    if sys.version_info >= (3, 10):
        ranges = code.co_lines()
    else:
        ranges = [(start, len(code.co_code), line) for start, line in dis.findlinestarts(code)]
    for start, end, line in ranges:
        lines[start // 2:end // 2] = [line] * ((end - start) // 2)
    return lines


def describe(code):
    table = code.co_linetable if sys.version_info >= (3, 10) else code.co_lnotab
    yield {"firstLine": code.co_firstlineno, "table": table.hex(), "lines": lines_of(code)}
    for constant in code.co_consts:
        if isinstance(constant, type(code)):
            yield from describe(constant)


texts = [JUMPS] + [open(module.__file__, encoding="utf-8").read() for module in (argparse, asyncio.base_events, typing)]
codes = [each for text in texts for each in describe(compile(text, "text", "exec"))]
json.dump({"minor": sys.version_info[1], "codes": codes}, sys.stdout)
