"""Seeded mutation fuzzing for readers of any format.

PYBP_FUZZ_INPUTS sets the number of inputs for each reader, and PYBP_FUZZ_SEED the series.
"""

import io
import os
import random
import re
import time
import tracemalloc
import warnings
import zipfile

from tests.support import SLOWDOWN

INPUTS = int(os.environ.get("PYBP_FUZZ_INPUTS", "300"))
SEED = int(os.environ.get("PYBP_FUZZ_SEED", "0"))

EDGE_NUMBERS = [0, 1, 2, -1, -2, 127, 128, 255, 256, 65535, 2**31 - 1, 2**31, 2**32, 2**63, 10**12]
WORDS = [b"", b"nan", b"inf", b"1e400", b"0.5", b"-", b"9" * 30, b"null", b"[]", b"{}", b'""']
PUNCTUATION = [bytes([byte]) for byte in b'\n\r\t ,;:#%"[]{}-.e\0\xff'] + [b"\xef\xbb\xbf"]


def _span(data, rng):
    begin = rng.randrange(len(data) + 1)
    return begin, min(len(data), begin + rng.choice([1, 1, 2, 4, 8, 64, len(data)]))


def _flip_bit(data, rng):
    if data:
        data[rng.randrange(len(data))] ^= 1 << rng.randrange(8)


def _set_byte(data, rng):
    if data:
        data[rng.randrange(len(data))] = rng.randrange(256)


def _cut(data, rng):
    del data[slice(*_span(data, rng))]


def _copy_span(data, rng):
    at = rng.randrange(len(data) + 1)
    data[at:at] = data[slice(*_span(data, rng))]


def _insert_punctuation(data, rng):
    at = rng.randrange(len(data) + 1)
    data[at:at] = rng.choice(PUNCTUATION)


def _set_binary_number(data, rng):
    width = rng.choice([2, 4, 8])
    at = rng.randrange(len(data) // width + 1) * width
    data[at : at + width] = (rng.choice(EDGE_NUMBERS) % 256**width).to_bytes(width, "little")


def _set_text_number(data, rng):
    if numbers := [match.span() for match in re.finditer(rb"-?\d+", bytes(data))]:
        # Headers come first, and decide the most.
        begin, end = rng.choice(numbers[: rng.choice([4, len(numbers)])])
        number = rng.choice([rng.choice(EDGE_NUMBERS), rng.randrange(40)])
        data[begin:end] = rng.choice([b"%d" % number] * 3 + [rng.choice(WORDS)])


def _move_line(data, rng):
    lines = data.split(b"\n")
    line = lines.pop(rng.randrange(len(lines)))
    for _ in range(rng.randrange(3)):
        lines.insert(rng.randrange(len(lines) + 1), line)
    data[:] = b"\n".join(lines)


MUTATIONS = [
    _flip_bit,
    _set_byte,
    _cut,
    _copy_span,
    _insert_punctuation,
    _set_binary_number,
    _set_text_number,
    _set_text_number,
    _move_line,
]


def mutate(sample, rng):
    """The bytes with one to four random changes."""
    data = bytearray(sample)
    for _ in range(rng.choice([1, 1, 1, 2, 2, 4])):
        rng.choice(MUTATIONS)(data, rng)
    return bytes(data)


def mutate_zip_member(sample, rng):
    """A sound zip archive with one member changed, which gets past the checksums."""
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(sample)) as old, zipfile.ZipFile(result, "w") as new:
        chosen = rng.choice(old.namelist())
        for name in old.namelist():
            new.writestr(name, mutate(old.read(name), rng) if name == chosen else old.read(name))
    return result.getvalue()


def fuzz(reader, samples, path, mutator=mutate, errors=ValueError, seconds=2.0, megabytes=300):
    """Calls reader(path) on changed samples. It must return, or raise `errors` with a message.

    It may not warn, nor pass the limits on processor time and traced memory. After a failure or a
    crash the input is still at `path`. Returns how many inputs were accepted.
    """
    accepted = 0
    tracemalloc.start()
    try:
        for index in range(INPUTS):
            rng = random.Random(f"{SEED} {index}")
            path.write_bytes(mutator(rng.choice(samples), rng))
            where = f"input {index}, kept at {path}"
            tracemalloc.reset_peak()
            start = time.thread_time()
            try:
                with warnings.catch_warnings():
                    warnings.simplefilter("error")
                    reader(path)
                accepted += 1
            except errors as error:
                assert 0 < len(str(error)) < 2000, where  # noqa: PT017
            except Exception as error:
                raise AssertionError(f"{where}: {error!r}") from error
            assert time.thread_time() - start < seconds * SLOWDOWN, where
            assert tracemalloc.get_traced_memory()[1] < megabytes * 2**20, where
    finally:
        tracemalloc.stop()
    return accepted
