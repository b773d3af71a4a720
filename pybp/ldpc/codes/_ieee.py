"""The codes of IEEE 802.11n (Wi-Fi) and IEEE 802.16e (WiMAX), which have 24 block columns."""

import numpy as np

from pybp.ldpc._matrix import Array, lift
from pybp.ldpc.code import Code
from pybp.ldpc.codes import _tables


def wifi(n: int, rate: str | float) -> Code:
    """The IEEE 802.11n code of length 648, 1296 or 1944 and rate "1/2", "2/3", "3/4" or "5/6".

    >>> wifi(1944, "1/2")
    <Code Wi-Fi 1944 1/2, n=1944, k=972, H 972 x 1944 with 6966 ones, lifting 81>
    """
    n = _tables.size("n", n, (648, 1296, 1944))
    rate = _tables.rate_name(rate, ("1/2", "2/3", "3/4", "5/6"))
    return _lifted(_tables.circulants("wifi", f"{n} {rate}"), n // 24, f"Wi-Fi {n} {rate}")


def wimax(n: int, rate: str | float) -> Code:
    """The IEEE 802.16e code of length 576, 672, ..., 2304.

    The rates are "1/2", "2/3A", "2/3B", "3/4A", "3/4B" and "5/6". With Z = n / 24, a shift s of
    the model matrix becomes ⌊s Z / 96⌋, or s mod Z at rate 2/3A.

    >>> wimax(576, "3/4A").k
    432
    """
    n = _tables.size("n", n, range(576, 2305, 96))
    rate = _tables.rate_name(rate, _tables.sections("wimax"))
    circulants, lifting = _tables.circulants("wimax", rate), n // 24
    shifts = circulants[:, 2]
    circulants[:, 2] = shifts % lifting if rate == "2/3A" else shifts * lifting // 96
    return _lifted(circulants, lifting, f"WiMAX {n} {rate}")


def _lifted(circulants: Array, lifting: int, name: str) -> Code:
    rows = int(circulants[-1, 0]) + 1
    code = Code(lift((rows, 24), circulants, lifting), lifting=lifting, name=name)
    return code._with_message(np.arange((24 - rows) * lifting))
