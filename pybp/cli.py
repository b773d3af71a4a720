"""The ``pybp`` command: simulate, encode, decode, train and info."""

import contextlib
import io
import os
import sys
import tokenize
import warnings
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import pybp
from pybp import _arguments, _checks, _optional, ldpc
from pybp._files import replace_atomically
from pybp._pictures import picture_format
from pybp._rules import OWNERS
from pybp.ldpc.curve_files import curve_format


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status: 2 after an error, 130 after Ctrl-C."""
    commands = {
        "simulate": _simulate,
        "encode": _encode,
        "decode": _decode,
        "train": _train,
        "info": _info,
    }
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A code's name that the terminal cannot show must not cost the results.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        arguments = _arguments.parser().parse_args(argv)
        with pybp.config(**_given(arguments, "threads")):
            commands[arguments.command](arguments)
    except KeyboardInterrupt as interrupt:
        _print_curves(getattr(interrupt, "curves", []))
        print("pybp: interrupted", file=sys.stderr)
        return 130
    except (ImportError, MemoryError, OSError, TypeError, ValueError) as error:
        cause = str(error) or type(error).__name__
        if isinstance(error, OSError) and error.filename:
            cause = f"{error.filename}: {error.strerror}"
        print("pybp: error:", *cause.splitlines(), file=sys.stderr)
        return 2
    return 0


def _given(arguments: Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in names if name in arguments}


def _code(arguments: Namespace) -> ldpc.Code:
    options = _given(arguments, "lifting", "transpose", "variable")
    if Path(arguments.code).exists():
        return ldpc.read(arguments.code, **options)
    code = _arguments.named_code(arguments.code)
    if options:
        raise ValueError(f"--{next(iter(options))} applies only to a matrix file")
    return code


def _decoders(arguments: Namespace) -> list[ldpc.Decoder]:
    code = _code(arguments)
    files = dict.fromkeys(_decoder_files(arguments))
    rules = dict.fromkeys(getattr(arguments, "rule", [] if files else ["sum-product"]))
    options = _given(arguments, "schedule", "max_iter", "precision", "early_stop", *OWNERS)
    saved = [ldpc.Decoder.load(path, code) for path in files]
    in_use = [*rules, *(decoder.rule for decoder in saved)]

    def own(rule: str) -> dict[str, Any]:
        # An option that no rule takes stays in, for the decoder to refuse.
        others = [name for name, owner in OWNERS.items() if owner != rule and owner in in_use]
        return {name: value for name, value in options.items() if name not in others}

    decoders = [ldpc.Decoder(code, rule=rule, **own(rule)) for rule in rules]
    return decoders + [decoder.replace(**own(decoder.rule)) for decoder in saved]


def _decoder_files(arguments: Namespace) -> list[Path]:
    return getattr(arguments, "decoder", [])


def _check_outputs(outputs: list[Path], inputs: list[Path]) -> None:
    """Refuse now what would fail, or do harm, once the work is done."""
    taken = {path.resolve() for path in inputs}
    for path in outputs:
        target = path.resolve()
        if target in taken:
            raise ValueError(f"{path} is named twice; an output needs a file of its own")
        taken.add(target)
        if target.is_dir() or not (target.parent.is_dir() and os.access(target.parent, os.W_OK)):
            raise ValueError(f"cannot write {path}: expected a file in a folder that is writable")


def _print_curves(curves: list[ldpc.Curve]) -> None:
    if tables := [str(curve) for curve in curves if curve]:
        print("\n\n".join(tables))


def _simulate(arguments: Namespace) -> None:
    for path in arguments.output:
        curve_format(path)
    for path in arguments.plot:
        picture_format(path)
    outputs = [*arguments.output, *arguments.plot, *_given(arguments, "checkpoint").values()]
    _check_outputs(outputs, [Path(arguments.code), *_decoder_files(arguments)])
    decoders = _decoders(arguments)
    limits = ("frame_errors", "max_frames", "max_seconds")
    options = _given(arguments, *limits, "modulation", "fading", "seed", "checkpoint", "progress")
    ((name, groups),) = _given(arguments, "ebn0", "esn0", "bsc", "bec").items()
    levels = [level for group in groups for level in group]
    if name in ("bsc", "bec"):
        options["channels"] = map(ldpc.BSC if name == "bsc" else ldpc.BEC, levels)
    else:
        options[f"{name}_db"] = levels

    with _cluster(getattr(arguments, "scheduler", None)) as executor:
        curves = ldpc.simulate(decoders, executor=executor, **options)
    try:
        for path in arguments.output:
            ldpc.write_curves(curves, path)
        for path in arguments.plot:
            ldpc.plot(curves, path)
    finally:
        _print_curves(curves)


def _cluster(address: str | None) -> contextlib.AbstractContextManager[Any]:
    if address is None:
        return contextlib.nullcontext()
    distributed = _optional.load("distributed", "--scheduler", "distributed")
    client: contextlib.AbstractContextManager[Any] = distributed.Client(address)
    return client


def _input_array(arguments: Namespace) -> NDArray[Any]:
    _checks.suffix(arguments.output, [".npy"])
    _check_outputs(
        [arguments.output], [arguments.input, Path(arguments.code), *_decoder_files(arguments)]
    )
    return _read_array(arguments.input)


def _read_array(path: Path) -> NDArray[Any]:
    try:
        # From version 2, NumPy asks for a header of up to 4 GB before it checks the length.
        with path.open("rb") as file:
            start = file.read(12)
        if start[:7] in (b"\x93NUMPY\2", b"\x93NUMPY\3") and any(start[10:]):
            raise ValueError("its header claims 64 kB or more")
        # Mapped, so a header that promises too much fails without asking for the memory.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return np.asarray(np.lib.format.open_memmap(path, "r"))
    except (OverflowError, SyntaxError, TypeError, ValueError, tokenize.TokenError) as error:
        raise ValueError(f"{path} is not a sound .npy file: {error!s:.200}") from None


def _save_array(path: Path, array: NDArray[Any]) -> None:
    with replace_atomically(path) as file:
        np.save(file, array)


def _encode(arguments: Namespace) -> None:
    messages = _input_array(arguments)
    _save_array(arguments.output, _code(arguments).encode(messages))


def _decode(arguments: Namespace) -> None:
    if "rule" in arguments and "decoder" in arguments:
        raise ValueError("decode takes either --rule or --decoder")
    llr = _input_array(arguments)
    (decoder,) = _decoders(arguments)
    result = decoder.decode(llr, soft=arguments.write == "llr")
    _save_array(arguments.output, getattr(result, arguments.write))
    print(f"{np.count_nonzero(result.converged)} of {np.size(result.converged)} frames converged")


def _train(arguments: Namespace) -> None:
    from pybp import learned

    _checks.suffix(arguments.output, [".safetensors"])
    _check_outputs([arguments.output], [Path(arguments.code)])
    start = ldpc.Decoder(_code(arguments), "min-sum", **_given(arguments, "schedule", "max_iter"))
    options = _given(arguments, "per", "tied", "learn", "steps", "batch_size", "seed", "progress")
    decoder = learned.train(start, arguments.ebn0, **options)
    decoder.save(arguments.output)
    print(decoder.label)


def _info(arguments: Namespace) -> None:
    if arguments.code is None:
        pybp.show_config()
        return
    code = _code(arguments)
    bit_degrees, check_degrees = (
        ", ".join(f"{degree} ({share:.1%})" for degree, share in shares.items())
        for shares in code.degree_distributions()
    )
    properties = {
        "name": code.name,
        "n": code.n,
        "k": code.k,
        "rate": f"{code.rate:.4g}",
        "H": f"{code.H.shape[0]} x {code.H.shape[1]} with {code.H.nnz} ones",
        "lifting": code.lifting,
        "punctured": len(code.punctured),
        "shortened": len(code.shortened),
        "bit degrees": bit_degrees,
        "check degrees": check_degrees,
        "fingerprint": code.fingerprint,
    }
    if "girth" in arguments:
        properties["girth"] = code.girth()
    print("\n".join(f"{name}: {value}" for name, value in properties.items()))
