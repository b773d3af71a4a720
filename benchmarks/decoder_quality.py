"""What decoder settings cost in Eb/N0: ``python -m benchmarks.decoder_quality int8|defaults``."""

import argparse
import math
from collections.abc import Callable
from functools import partial

from pybp import _rules, ldpc

CODES: dict[str, Callable[[], ldpc.Code]] = {
    "regular 1008": partial(ldpc.codes.regular, 1008, 3, 6),
    "Wi-Fi 648 1/2": partial(ldpc.codes.wifi, 648, "1/2"),
    "Wi-Fi 648 5/6": partial(ldpc.codes.wifi, 648, "5/6"),
    "WiMAX 576 1/2": partial(ldpc.codes.wimax, 576, "1/2"),
    "5G 200/1000": partial(ldpc.codes.nr, 200, 1000),
    "5G 704/880": partial(ldpc.codes.nr, 704, 880),
    "AR4JA 1024 1/2": partial(ldpc.codes.ar4ja, 1024, "1/2"),
    "C2": ldpc.codes.ccsds_c2,
    "DVB-S2 16200 1/4": partial(ldpc.codes.dvbs2, 16200, "1/4"),
    "DVB-S2 16200 8/9": partial(ldpc.codes.dvbs2, 16200, "8/9"),
    "DVB-S2 64800 1/2": partial(ldpc.codes.dvbs2, 64800, "1/2"),
}


def needed_ebn0(
    decoder: ldpc.Decoder, fer: float, errors: int, start: float = 0, step: float | None = None
) -> float:
    """The Eb/N0 at which the frame error rate falls to ``fer``, or infinity if it has a floor."""
    step = step or min(0.2, 8 / math.sqrt(decoder.code.n))

    def log_fer(db: float, wanted: int) -> float:
        point = ldpc.simulate(
            decoder, [db], frame_errors=wanted, max_frames=round(wanted / fer), progress=False
        )[0]
        return math.log(max(point.frame_errors, 0.5) / point.frames)

    # A rough walk finds the crossing, and the two points around it are then measured well.
    db, goal = start, math.log(fer)
    while log_fer(db, 5) > goal:
        db += step
        if db > 8:
            return math.inf
    low, high = log_fer(db - step, errors), log_fer(db, errors)
    while high > goal and db < 8:
        db += step
        low, high = high, log_fer(db, errors)
    while low < goal:
        db -= step
        low, high = log_fer(db - step, errors), low
    return db - step * (goal - high) / (low - high)


def int8_losses(code: ldpc.Code, schedule: str, fer: float, errors: int) -> str:
    cells = []
    for rule in _rules.MIN_SUM_RULES:
        exact = ldpc.Decoder(code, rule, schedule)
        base = needed_ebn0(exact, fer, errors)
        loss = needed_ebn0(exact.replace(precision="int8"), fer, errors, min(base, 8)) - base
        cells.append(f"{base:.2f} {loss:+.2f}")
    return " | ".join(cells)


def parameter_losses(code: ldpc.Code, schedule: str, fer: float, errors: int) -> str:
    base = needed_ebn0(ldpc.Decoder(code, schedule=schedule), fer, errors)
    cells = [f"{base:.2f}"]
    for rule, name, values in [
        ("normalized-min-sum", "scale", (0.7, 0.8, 0.9)),
        ("offset-min-sum", "offset", (0.3, 0.5)),
    ]:
        for value in (*values, None):
            decoder = ldpc.Decoder(code, rule, schedule, **{name: value})
            cells.append(f"{needed_ebn0(decoder, fer, errors, base) - base:+.2f}")
        cells[-1] += f" at {getattr(decoder, name):g}"
    return " | ".join(cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=["int8", "defaults"])
    parser.add_argument("codes", nargs="*", default=[""], help="the starts of codes' names")
    parser.add_argument("--fer", type=float, default=1e-2)
    parser.add_argument("--errors", type=int, default=100, help="frame errors for each point")
    parser.add_argument("--schedule", default="layered")
    arguments = parser.parse_args()
    if arguments.study == "int8":
        study = int8_losses
        print(f"dB in float32, and int8's loss: {' | '.join(_rules.MIN_SUM_RULES)}")
    else:
        study = parameter_losses
        print(
            "dB for sum-product | loss at scale 0.7, 0.8, 0.9, default | offset 0.3, 0.5, default"
        )
    for name, build in CODES.items():
        if name.startswith(tuple(arguments.codes)):
            row = study(build(), arguments.schedule, arguments.fer, arguments.errors)
            print(f"| {name} | {row} |", flush=True)


if __name__ == "__main__":
    main()
