# A pool derives keys whose cost grows along the list, and gets them in one chunk for each worker.
# With the argument `fixed`, the workers take them one at a time, the largest first.
import hashlib
import multiprocessing
import sys

WORKERS = 2


def derive(rounds):
    return hashlib.pbkdf2_hmac("sha256", b"sample", b"salt", rounds)  # FAULT


if __name__ == "__main__":
    tasks = [300 * step * step for step in range(1, 41)]
    with multiprocessing.Pool(WORKERS) as pool:
        if "fixed" in sys.argv:
            keys = list(pool.imap_unordered(derive, sorted(tasks, reverse=True)))
        else:
            keys = pool.map(derive, tasks, chunksize=len(tasks) // WORKERS)
    print(min(keys).hex())
