"""Rows for ``ldpc.Decoder``, in coded Mbit/s.

The fastest peers are C++ programs that pip cannot install. Each stands here as a multiple of the
``ldpc`` package's speed in the same run: M for its min-sum, S for its product-sum.
"""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness import Job, Row
from pybp import _rules, ldpc, ops

MACKAY_FILE = Path(__file__).resolve().parents[2] / "shared/ldpc/matrices/MACKAY_504_1008.alist"


@cache
def mackay() -> ldpc.Code:
    """MacKay's (1008, 504) code, or where its file is absent one of the same size and degrees."""
    return ldpc.read(MACKAY_FILE) if MACKAY_FILE.exists() else ldpc.codes.regular(1008, 3, 6)


CODES: dict[str, Callable[[], ldpc.Code]] = {
    "wimax576": partial(ldpc.codes.wimax, 576, "1/2"),
    "wimax2304": partial(ldpc.codes.wimax, 2304, "1/2"),
    "mackay": mackay,
    "dvbs2": partial(ldpc.codes.dvbs2, 64800, "1/2"),
    "nr": partial(ldpc.codes.nr, 8448, 25344),
    "wifi-5/6": partial(ldpc.codes.wifi, 1944, "5/6"),
    "c2": ldpc.codes.ccsds_c2,
    "regular-23": partial(ldpc.codes.regular, 920, 3, 23),
    "regular-10080": partial(ldpc.codes.regular, 10080, 3, 6),
}
SHORT = ["wimax576", "wimax2304", "mackay"]


def received(code: ldpc.Code, frames: int, ebn0_db: float, int8: bool = False) -> np.ndarray:
    words = code.encode(np.random.default_rng(0).integers(0, 2, (frames, code.k), np.uint8))
    llr = ldpc.AWGN(ebn0_db).transmit(words, rate=code.rate, seed=0)
    return np.rint(4 * llr).clip(-127, 127).astype(np.int8) if int8 else llr


def _ldpc_package(base: str, multiple: float) -> Job:
    from ldpc import BpDecoder
    from scipy.sparse import csr_matrix

    code = mackay()
    llr = received(code, 1, 0)[0].astype(np.float64)
    decoder = BpDecoder(
        csr_matrix(code.H, copy=True),
        error_channel=list(1 / (1 + np.exp(np.abs(llr)))),
        max_iter=10,
        bp_method="minimum_sum" if base == "M" else "product_sum",
        input_vector_type="received_vector",
    )
    bits = (llr < 0).astype(np.uint8)
    decoder.decode(bits)
    if decoder.iter != 10:
        raise RuntimeError("the peer's frame must use all 10 iterations")
    return Job(lambda: decoder.decode(bits), multiple * code.n / 1e6)


def restated(base: str, multiple: float) -> Callable[[], Job]:
    """A peer that is ``multiple`` times as fast as the ``ldpc`` package's "M" or "S"."""
    return partial(_ldpc_package, base, multiple)


def decode(code_name: str, frames: int | None, int8_llrs: bool, **settings: Any) -> Job:
    code = CODES[code_name]()
    decoder = ldpc.Decoder(code, **{"max_iter": 10, "early_stop": False} | settings)
    frames = frames or 128 * max(1, 32768 // code.n)
    llr = received(code, frames, 2.5, int8_llrs)
    return Job(lambda: decoder.decode(llr).message, frames * code.n / 1e6)


def _row(
    name: str,
    code: str,
    peers: dict[str, Callable[[], Job]],
    target: float | None = None,
    frames: int | None = None,
    float_llrs: bool = False,
    **settings: Any,
) -> Row:
    int8_llrs = settings.get("precision") == "int8" and not float_llrs
    notes = [
        code,
        *(value if isinstance(value, str) else f"{key}={value}" for key, value in settings.items()),
    ]
    notes += [f"{frames} at a time"] * bool(frames) + ["float32 LLRs"] * float_llrs
    return Row(
        name,
        ", ".join(notes),
        "Mbit/s",
        partial(decode, code, frames, int8_llrs, **settings),
        peers,
        target,
    )


def _check_node(rule: str) -> Job:
    messages = np.random.default_rng(0).standard_normal((8192, 6), np.float32)
    return Job(lambda: ops.check_node(messages, rule), messages.size / 1e6)


INT8 = {"rule": "offset-min-sum", "precision": "int8"}
MIN_SUM = {"ldpc min-sum": restated("M", 1)}
PRODUCT_SUM = {"ldpc product-sum": restated("S", 1)}

ROWS = [
    *(
        _row(f"D1-{code}", code, {"Le Gal as 145 M": restated("M", 145)}, 2, **INT8)
        for code in SHORT
    ),
    _row(
        "D2",
        "mackay",
        {"AFF3CT as 72 M": restated("M", 72)},
        5,
        **INT8,
        max_iter=20,
        early_stop=True,
    ),
    *(
        _row(
            f"D3-{code}",
            code,
            {"AFF3CT as 37.5 M": restated("M", 37.5)},
            2,
            rule="normalized-min-sum",
        )
        for code in SHORT
    ),
    *(
        _row(
            f"D4-{code}",
            code,
            {"AFF3CT as 26.25 S": restated("S", 26.25)},
            8,
            rule="sum-product",
            schedule="flooding",
        )
        for code in SHORT
    ),
    _row("D5", "dvbs2", {"Le Gal as 100 M": restated("M", 100)}, 2, **INT8),
    _row("D6", "nr", {"OpenAirInterface as 41.7 M": restated("M", 125 / 3)}, 3, frames=1, **INT8),
    *(
        _row(
            f"rule-{rule}",
            "mackay",
            PRODUCT_SUM if rule in _rules.SUM_PRODUCT_RULES else MIN_SUM,
            rule=rule,
        )
        for rule in ldpc.RULES
    ),
    _row("decode-float64", "mackay", PRODUCT_SUM, rule="sum-product", precision="float64"),
    _row("decode-int8-normalized", "mackay", MIN_SUM, rule="normalized-min-sum", precision="int8"),
    _row("decode-int8-flooding", "mackay", MIN_SUM, **INT8, schedule="flooding"),
    _row("decode-int8-from-float", "mackay", MIN_SUM, float_llrs=True, **INT8),
    _row("decode-one-frame", "mackay", MIN_SUM, frames=1, rule="min-sum"),
    _row("decode-three-frames", "wimax2304", MIN_SUM, frames=3, **INT8),
    *(
        _row(f"decode-{code}", code, MIN_SUM, **INT8)
        for code in ["wifi-5/6", "c2", "regular-23", "regular-10080"]
    ),
    *(
        Row(
            f"check-node-{rule}",
            "ops.check_node on (8192, 6) float32",
            "M edges/s",
            partial(_check_node, rule),
        )
        for rule in ("min-sum", *_rules.SUM_PRODUCT_RULES)
    ),
]
