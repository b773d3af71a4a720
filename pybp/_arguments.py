"""The grammar of the ``pybp`` command."""

import argparse
import contextlib
import inspect
import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from pybp import __version__, ldpc
from pybp.ldpc.channels import MODULATIONS
from pybp.ldpc.decoder import PRECISIONS, SCHEDULES
from pybp.ldpc.simulation import MAX_POINTS
from pybp.ldpc.weights import SHARING

FAMILIES: dict[str, Callable[..., ldpc.Code]] = {
    name: getattr(ldpc.codes, name) for name in ldpc.codes.__all__ if name != "quasi_cyclic"
}


def named_code(text: str) -> ldpc.Code:
    """The code for text such as ``wifi:1944:1/2`` or ``nr:k=100:n=300``."""
    name, *words = re.split("[:,]", text)
    if (name := name.lower()) not in FAMILIES:
        raise ValueError(f"{text} is neither a file nor one of {', '.join(map(_usage, FAMILIES))}")
    pairs = [word.rpartition("=")[::2] for word in words]
    values = [_number_or_text(value) for key, value in pairs if not key]
    options = {key: _number_or_text(value) for key, value in pairs if key}
    try:
        inspect.signature(FAMILIES[name]).bind(*values, **options)
    except TypeError as error:
        raise ValueError(f"expected {_usage(name)}; got {text} ({error})") from None
    return FAMILIES[name](*values, **options)


def _usage(family: str) -> str:
    parameters = inspect.signature(FAMILIES[family]).parameters.values()
    return ":".join(
        [family, *(each.name.upper() for each in parameters if each.default is each.empty)]
    )


def _number_or_text(text: str) -> int | float | str:
    for kind in (int, float):
        with contextlib.suppress(ValueError):
            return kind(text)
    return text


def _limit(text: str) -> int | float | str | None:
    return None if text.lower() == "none" else _number_or_text(text)


def _levels(text: str) -> list[float]:
    """Numbers with commas between them, or START:STOP:STEP with both ends included."""
    try:
        if ":" not in text:
            return [float(word) for word in text.strip(", ").split(",")]
        start, stop, step = map(float, text.split(":"))
        steps = (stop - start) / step + 1e-9
    except (ValueError, ZeroDivisionError):
        steps = math.nan
    if not 1 <= steps < MAX_POINTS:
        raise argparse.ArgumentTypeError(
            f"expected numbers, or START:STOP:STEP with 2 to {MAX_POINTS:,} points,"
            f" such as 1:3:0.5; got {text!r}"
        )
    return [round(start + i * step, 12) for i in range(int(steps) + 1)]


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)
        # Before Python 3.14, argparse takes -2:2:1 for an option.
        self._negative_number_matcher = re.compile(r"-\.?\d")

    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see {self.prog} --help)")


def parser() -> argparse.ArgumentParser:
    """A parser that raises ValueError. Options left out are absent, so the defaults hold."""
    main = _Parser(
        prog="pybp", description="Simulate, encode and decode LDPC codes, and train decoders."
    )
    main.add_argument("--version", action="version", version=f"pybp {__version__}")
    commands = main.add_subparsers(dest="command", required=True)

    def command(name: str, summary: str, **code_options: Any) -> argparse.ArgumentParser:
        sub = commands.add_parser(
            name, help=summary, description=summary, argument_default=argparse.SUPPRESS
        )
        _add_code(sub, **code_options)
        sub.add_argument("--threads", type=int, metavar="N", help="default: all cores")
        return sub

    simulate = command("simulate", "measure error rates")
    _add_channel(simulate)
    _add_decoder(simulate, nargs="+", action="extend")
    _add_run(simulate)

    encode = command("encode", "turn messages into the bits sent")
    encode.add_argument("input", type=Path, help=".npy file of 0 and 1, (..., k)")
    encode.add_argument("output", type=Path, help=".npy file to write, (..., n)")

    decode = command("decode", "turn LLRs into messages")
    decode.add_argument("input", type=Path, help=".npy file of LLRs, (..., n); positive means 0")
    decode.add_argument("output", type=Path, help=".npy file to write")
    decode.add_argument("--write", choices=["message", "codeword", "llr"], default="message")
    _add_decoder(decode, nargs=1)

    train = command("train", "learn a min-sum decoder's scales and offsets")
    train.add_argument("output", type=Path, help=".safetensors file to write")
    _add_training(train)

    info = command("info", "describe a code, or this build", nargs="?", default=None)
    info.add_argument("--girth", action="store_true", help="also find the shortest cycle")
    return main


def _add_code(command: argparse.ArgumentParser, **options: Any) -> None:
    families = ", ".join(map(_usage, FAMILIES))
    command.add_argument("code", help=f"a matrix file, or {families}", **options)
    add = command.add_argument_group("matrix files").add_argument
    add("--lifting", type=int, metavar="Z", help="expands a base matrix that has no header")
    add("--transpose", action=argparse.BooleanOptionalAction, help="the checks are its columns")
    add("--variable", metavar="NAME", help="the array to take from a .mat or .npz file")


def _add_channel(command: argparse.ArgumentParser) -> None:
    group = command.add_argument_group("channel", "Give numbers, or START:STOP:STEP as in 1:3:0.5.")
    one_of = group.add_mutually_exclusive_group(required=True)
    for name, unit, summary in [
        ("--ebn0", "DB", "energy per message bit over N0"),
        ("--esn0", "DB", "energy per symbol over N0"),
        ("--bsc", "P", "binary symmetric channel"),
        ("--bec", "P", "binary erasure channel"),
    ]:
        one_of.add_argument(
            name, type=_levels, nargs="+", action="extend", metavar=unit, help=summary
        )
    group.add_argument("--modulation", type=str.lower, choices=MODULATIONS, help="default: bpsk")
    group.add_argument("--fading", action="store_true", help="flat Rayleigh fading")


def _add_decoder(command: argparse.ArgumentParser, **rule_options: Any) -> None:
    add = command.add_argument_group("decoder").add_argument
    rules = f"{', '.join(ldpc.RULES)}; default: sum-product"
    add("--rule", choices=ldpc.RULES, metavar="RULE", help=rules, **rule_options)
    saved = "a saved decoder, such as a trained one; options given here change its settings"
    add("--decoder", type=Path, metavar="FILE", help=saved, **rule_options)
    add("--schedule", choices=SCHEDULES, help="default: layered")
    add("--max-iter", type=int, metavar="N", help="default: 50")
    add("--precision", choices=PRECISIONS, help="default: float32")
    add("--scale", type=float, help="for normalized-min-sum")
    add("--offset", type=float, help="for offset-min-sum, in LLR units")
    add("--no-early-stop", dest="early_stop", action="store_false", help="run every iteration")


def _add_training(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("training").add_argument
    add("--ebn0", type=float, nargs=2, required=True, metavar=("LOW", "HIGH"), help="in dB")
    add("--max-iter", type=int, required=True, metavar="N", help="the iterations to train")
    add("--schedule", choices=SCHEDULES, help="default: layered")
    add("--per", choices=SHARING, help="what has its own weights; default: edge")
    add("--tied", action="store_true", help="all iterations share their weights")
    add("--learn", choices=["scales", "offsets", "both"], help="default: both")
    add("--steps", type=int, metavar="N", help="default: 3000")
    add("--batch-size", type=int, metavar="N", help="default: 128")
    add("--seed", type=int, help="default: 0")
    add("--progress", action=argparse.BooleanOptionalAction, help="default: in a terminal")


def _add_run(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group(
        "limits", 'A point ends at the first; "none" lifts one.'
    ).add_argument
    add("--frame-errors", type=_limit, metavar="N", help="default: 100")
    add("--max-frames", type=_limit, metavar="N", help="default: 1e7")
    add("--max-seconds", type=_limit, metavar="S", help="default: none")

    add = command.add_argument_group("run").add_argument
    add("--seed", type=int, help="default: 0")
    add("--checkpoint", type=Path, metavar="FILE", help="keep the counts here, and resume from it")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster, such as tcp://host:8786")
    add("--progress", action=argparse.BooleanOptionalAction, help="default: in a terminal")
    files: dict[str, Any] = {"type": Path, "nargs": "+", "action": "extend", "metavar": "FILE"}
    add("-o", "--output", default=[], help=".csv or .json files to write", **files)
    add("--plot", default=[], help="pictures to write: .png, .svg, .pdf", **files)
