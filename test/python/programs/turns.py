"""Four threads that all want the GIL, after some imports."""
import decimal, email.message, http.client, unittest, xml.dom.minidom
from concurrent.futures import ThreadPoolExecutor


def work(count):
    total = 0.0
    for i in range(count):
        total += i * 0.5
    return total


with ThreadPoolExecutor(4) as pool:
    print(sum(pool.map(work, [6_000_000] * 4)))
