"""The inner codes of DVB-S2."""

import numpy as np

from pybp.ldpc._matrix import from_entries
from pybp.ldpc.code import Code
from pybp.ldpc.codes import _tables

_GROUP = 360


def dvbs2(n: int, rate: str | float) -> Code:
    """The DVB-S2 LDPC code (ETSI EN 302 307-1) of length 64800 or 16200, without its BCH code.

    The rates are "1/4", "1/3", "2/5", "1/2", "3/5", "2/3", "3/4", "4/5", "5/6", "8/9" and, for
    length 64800, "9/10". They are the standard's names: some short codes have a lower true rate.
    The bits are in the standard's order. With q = (n − k) / 360, the standard's check a + q b is
    row 360 a + b of H, so that each run of 360 rows is a layer of circulants.

    >>> dvbs2(16200, "1/2").k
    7200
    """
    n = _tables.size("n", n, (64800, 16200))
    rates = [name.split()[1] for name in _tables.sections("dvbs2") if name.startswith(str(n))]
    rate = _tables.rate_name(rate, rates)
    groups = _tables.lines("dvbs2", f"{n} {rate}")
    k = _GROUP * len(groups)
    checks, q = n - k, (n - k) // _GROUP
    group, address = np.array([(i, x) for i, line in enumerate(groups) for x in line]).T[:, :, None]
    offsets, parity = np.arange(_GROUP), np.arange(checks)
    # Each parity bit is in its own check and, but for the last, in the next one.
    rows = np.concatenate([((address + q * offsets) % checks).ravel(), parity, parity[1:]])
    columns = np.concatenate([(_GROUP * group + offsets).ravel(), k + parity, k + parity[:-1]])
    code = Code(
        from_entries((checks, n), rows % q * _GROUP + rows // q, columns),
        lifting=_GROUP,
        circulant_order=np.append(np.arange(k), k + parity.reshape(_GROUP, q).T),
        name=f"DVB-S2 {n} {rate}",
    )
    return code._with_message(np.arange(k))
