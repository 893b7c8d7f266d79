"""Other work for the machine, beside a benchmark."""

import contextlib
import multiprocessing
import random
import time
from collections.abc import Callable, Iterator

type Work = Callable[[int], None]  # takes a seed, and never ends


def spin(seconds: float) -> None:
    until = time.monotonic() + seconds
    while time.monotonic() < until:
        pass


def varying(seed: int) -> None:
    """Keeps a core busy for a share of the time that changes every few seconds."""
    rng = random.Random(seed)
    while True:
        share, until = rng.random(), time.monotonic() + rng.uniform(0.5, 8)
        while time.monotonic() < until:
            spin(0.1 * share)
            time.sleep(0.1 * (1 - share))


def bursts(seed: int) -> None:
    """Takes a core for a third of the time. Processes with one seed do so together."""
    rng = random.Random(seed)
    while True:
        time.sleep(rng.uniform(6, 20))
        spin(rng.uniform(3, 10))


@contextlib.contextmanager
def beside(work: Work, cores: int, seed: int) -> Iterator[None]:
    others = [multiprocessing.Process(target=work, args=(seed,), daemon=True) for _ in range(cores)]
    for other in others:
        other.start()
    try:
        yield
    finally:
        for other in others:
            other.terminate()
