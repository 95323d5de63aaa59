"""Usage: standard_library.py SECONDS. Sets the standard library's own tools to work on its own sources."""
import argparse
import ast
import difflib
import inspect
import io
import pydoc
import sys
import time
import tokenize

text = inspect.getsource(argparse)
lines = text.splitlines()
while time.process_time() < float(sys.argv[1]):
    rewritten = ast.unparse(ast.parse(text)).splitlines()
    list(difflib.ndiff(lines[:900], rewritten[:600]))
    list(tokenize.generate_tokens(io.StringIO(text).readline))
    pydoc.render_doc(argparse)
