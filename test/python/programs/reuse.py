"""Compiles, runs and frees two functions in turn, so that each gets the addresses that the other had."""

SOURCE = "def made_%s():\n    for _ in range(300000): pass\n"
addresses = {"a": set(), "b": set()}


def run(letter):
    names = {}
    exec(compile(SOURCE % letter, "made_%s.py" % letter, "exec"), names)
    function = names.pop("made_" + letter)
    addresses[letter].add(id(function.__code__))
    function()


def call_a():
    run("a")


def call_b():
    run("b")


for _ in range(20):
    call_a()
    call_b()
print("reused" if addresses["a"] & addresses["b"] else "not reused")
