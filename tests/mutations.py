"""Random changes to bytes, to JSON values and to arrays. Each takes a `random.Random`."""

import io
import json
import math
import re
import zipfile

import numpy as np

from pybp import _store

EDGE_NUMBERS = [0, 1, 2, -1, -2, 127, 128, 255, 256, 65535, 2**31 - 1, 2**31, 2**32, 2**63, 10**12]
WORDS = [b"", b"nan", b"inf", b"1e400", b"0.5", b"-", b"9" * 30, b"null", b"[]", b"{}", b'""']
FRACTIONS = [0.0, -0.0, 0.5, -0.5, 1.5, 1e-45, 5e-324, 3e38, 1e308, math.inf, -math.inf, math.nan]
VALUES = [None, True, False, "", "1", "\ud800", "x" * 3000, [], [[]], [1], ["a"], {}, {"a": 1}]
VALUES += [0, 1, -1, 0.5, 2**64, 10**400, math.nan]
NUMBER = re.compile(rb"-?\d+")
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
    # Headers come first, and decide the most.
    start = rng.randrange(rng.choice([min(len(data), 60), len(data)]) + 1)
    if match := NUMBER.search(data, start) or NUMBER.search(data):
        begin, end = match.span()
        while data[begin - 1 : begin].isdigit():
            begin -= 1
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


def restyle(text, rng):
    """The same numbers with other blanks, comments and line ends, and perhaps a title."""
    lines = text.splitlines()
    for _ in range(rng.randrange(4)):
        at = rng.randrange(len(lines))
        if rng.random() < 0.5:
            lines[at] += rng.choice([b" ", b"\t", b"\xc2\xa0", b" # 1 [", b" % 2;3,4", b" // 5"])
        else:
            new = rng.choice([b"", b" " * 9, b"# 1 2", b"% H = [", b"// 0"])
            lines[at:at] = [new] * rng.choice([1, 1, 30])
    title = rng.choice([[], [], [b"Our code of 2024"], [b"", b"A matrix [draft]", b""]])
    return rng.choice([b"\n", b"\r\n", b"\r"]).join(title + lines + [b""] * rng.randrange(3))


def mutate_zip_member(members, rng):
    """A sound zip archive with one member changed or left out, which gets past the checksums."""
    result, chosen = io.BytesIO(), rng.choice(list(members))
    with zipfile.ZipFile(result, "w") as archive:
        for name, data in members.items():
            if name != chosen:
                archive.writestr(name, data)
            elif rng.random() < 0.97:
                archive.writestr(name, mutate(data, rng))
    return result.getvalue()


def _places(value):
    """Each (container, key) within a JSON value."""
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(item, dict | list):
            yield from _places(item)


def mutate_json(text, rng, words):
    """The value of a JSON text with entries changed, dropped or added. `words` mean something."""
    root = json.loads(text)
    places = list(_places(root))
    for container, key in rng.sample(places, rng.choice([1, 1, 1, 2, 3])):
        if key not in (range(len(container)) if isinstance(container, list) else container):
            continue
        old = container[key]
        if (draw := rng.random()) < 0.1:
            del container[key]
        elif draw < 0.2 and isinstance(container, list):
            container.insert(rng.randrange(len(container)), old)
        elif draw < 0.15:
            container[rng.choice(words)] = old
        elif draw < 0.6 and isinstance(old, str):
            container[key] = rng.choice(words)
        elif draw < 0.8 and isinstance(old, int | float):
            number = rng.choice(EDGE_NUMBERS + FRACTIONS)
            container[key] = rng.choice([number, number, old + 1, old - 1, rng.randrange(40)])
        else:
            container[key] = rng.choice(VALUES)
    return root


def mutate_array(array, rng):
    """An array with other values, or of another type, length or shape."""
    if array.dtype.kind in "SU":
        return np.array(rng.choice(["csr", b"csc", b"coo", b"bsr", 1]))
    if (draw := rng.random()) < 0.4 and array.size:
        changed = array.copy()
        numbers = FRACTIONS if array.dtype.kind == "f" else [-1, 2**31 - 1, *range(40)]
        with np.errstate(all="ignore"):
            changed.flat[rng.randrange(array.size)] = np.array(rng.choice(numbers))
        return changed
    dtype = np.dtype(rng.choice([array.dtype] * 3 + ["f8", "f2", "i8", "u8", "i1", "u1", "?"]))
    if draw < 0.5:
        with np.errstate(all="ignore"):
            return array.astype(dtype)
    data = mutate(array.tobytes(), rng)
    new = np.frombuffer(data, dtype, len(data) // dtype.itemsize)
    shapes = [(-1,), (1, -1), (-1, 1, 1)] + [array.shape] * 9 * (new.size == array.size)
    return new.reshape(rng.choice(shapes))


def changed_stores(paths, kind, words):
    """Makes safetensors files with a changed description or array, and a checksum that fits."""
    stored = [_store.read(path, kind, 1, lambda *both: both) for path in paths]
    stored = [(json.dumps(description), description, arrays) for description, arrays in stored]

    def make(rng):
        text, description, arrays = rng.choice(stored)
        if (draw := rng.random()) < 0.6:
            return _store.render(kind, mutate_json(text, rng, words), arrays)
        arrays = dict(arrays)
        old = arrays.pop(name := rng.choice(list(arrays)))
        if draw < 0.98:
            arrays[name] = mutate_array(old, rng)
        return _store.render(kind, description, arrays)

    return make
