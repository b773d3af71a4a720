"""Belief-propagation and hard-decision decoders."""

import hashlib
import json
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from pybp import _backend, _checks, _decoder_records, _rules
from pybp._decoder_records import Graph, MessageOutput, Settings
from pybp._files import PathLike
from pybp.ldpc import _decoder_file, _graph, _received
from pybp.ldpc.code import Code
from pybp.ldpc.result import Result
from pybp.ldpc.weights import Weights

if TYPE_CHECKING:
    from pybp._reference import Decoder as Engine

SCHEDULES = ("layered", "flooding")
PRECISIONS = ("float32", "float64", "int8")
MAX_ITERATIONS = 2**31 - 1

_PICKLE_VERSION = 1
# In int8, trained offsets are 64ths of this, and a frame's scale moves to make it a whole number.
_INT8_OFFSET_UNIT = 4.0


class Decoder:
    """Decodes frames of LLRs, log(P(0) / P(1)). It never changes, and threads may share it.

    Args:
        rule: "sum-product", "tanh" or "gallager-phi", three forms of the exact rule; "min-sum",
            "normalized-min-sum" or "offset-min-sum"; or on hard decisions "bit-flipping",
            "weighted-bit-flipping", "gallager-a" or "gallager-b".
        schedule: "layered", where each layer of checks sees what the one before found, or
            "flooding", which needs about twice the iterations. Hard-decision rules always flood.
        max_iter: the most iterations for a frame. With 0, the decisions are the channel's.
        precision: "float32", "float64", or for the min-sum family "int8", which is the fastest.
        early_stop: whether a frame ends with the first iteration that satisfies every check.
        scale: what "normalized-min-sum" multiplies each message by: by default 0.8, or more for
            a code with many bits of degree 2.
        offset: what "offset-min-sum" takes off each message, in LLR units: by default 0.5, or
            less for such a code.
        weights: for "min-sum", a scale and an offset for each edge and iteration, such as
            ``pybp.learned.train`` finds.

    >>> hamming = Code([[1, 1, 0, 1, 1, 0, 0], [1, 0, 1, 1, 0, 1, 0], [0, 1, 1, 1, 0, 0, 1]])
    >>> result = Decoder(hamming).decode([-3.0, -0.5, -2.0, -4.0, 3.0, -2.5, 2.0])
    >>> result.message, bool(result.converged)
    (array([1, 0, 1, 1], dtype=uint8), True)
    """

    def __init__(
        self,
        code: Code,
        rule: str = "sum-product",
        schedule: str = "layered",
        max_iter: int = 50,
        precision: str = "float32",
        early_stop: bool = True,
        *,
        scale: float | None = None,
        offset: float | None = None,
        weights: Weights | None = None,
    ) -> None:
        if not isinstance(code, Code):
            raise TypeError(
                f"code must be an ldpc.Code, such as Code(H); got {type(code).__name__}"
            )
        H = code.H
        chain_share = 2 * np.count_nonzero(np.bincount(H.indices) == 2) / max(H.nnz, 1)
        resolved = _rules.resolve(rule, scale, offset, chain_share=float(chain_share))
        _checks.choice("schedule", schedule, SCHEDULES)
        if _checks.choice("precision", precision, PRECISIONS) == "int8":
            _checks.choice("with precision 'int8', rule", rule, _rules.MIN_SUM_RULES)
        if weights is not None:
            _check_weights(weights, code, rule)
            if precision == "int8" and weights.offsets.any():
                resolved = resolved._replace(offset=_INT8_OFFSET_UNIT)
        self._code = code
        self._weights = weights
        self._settings = Settings(
            resolved,
            precision,
            flooding=schedule == "flooding" or rule in _rules.HARD_RULES,
            early_stop=bool(early_stop),
            max_iter=_checks.integer("max_iter", max_iter, 0, MAX_ITERATIONS),
            typical_magnitude=_typical_magnitude(code, rule == "min-sum" and weights is None),
        )
        self._engines: dict[tuple[object, bool], Engine] = {}

    def decode(
        self, llr: ArrayLike, *, soft: bool = False, syndrome: ArrayLike | None = None
    ) -> Result:
        """Decode ``llr`` (..., n). In an int8 array, q means an LLR of q / 4.

        ``soft=True`` adds ``result.llr``. With ``syndrome`` (..., checks), the decoder seeks a word
        x with H x = syndrome; one frame of LLRs may then serve for many syndromes.
        """
        settings = self._settings
        if soft and settings.rule.name in _rules.HARD_RULES:
            raise ValueError(
                f"rule {self.rule!r} has no soft output; these do: {', '.join(_rules.SOFT_RULES)}"
            )
        given = frames = _received.as_llrs(llr, self._code.n)
        checks, columns = self._shape
        width = columns
        if syndrome is not None:
            frames = _received.with_syndrome(given, syndrome, checks, settings.precision == "int8")
            width += checks
        batch = frames.shape[:-1]
        codeword = np.empty((*batch, width), np.uint8)
        real = np.float64 if settings.precision == "float64" else np.float32
        posterior = np.empty(codeword.shape, real) if soft else None
        iterations, converged = np.empty(batch, np.int32), np.empty(batch, np.bool_)
        engine = self._engine(towards_syndrome=syndrome is not None)
        messages = self._message_output(batch)
        if not engine.decode(frames, codeword, posterior, iterations, converged, messages):
            raise _checks.nan_error("llr", given)
        if width > columns:
            codeword = codeword[..., :columns].copy()
            posterior = None if posterior is None else posterior[..., :columns].copy()
        result = Result(self._code, codeword, posterior, converged[()], iterations[()])
        if messages is not None:
            result.message = messages.bits
        return result

    def replace(self, **changes: Any) -> "Decoder":
        """A decoder like this one, with some of the constructor's arguments changed."""
        arguments = self._arguments()
        arguments["weights"] = self._weights
        if changes.get("rule", self.rule) != self.rule:
            del arguments["scale"], arguments["offset"], arguments["weights"]
        return Decoder(changes.pop("code", self._code), **arguments | changes)

    def save(self, path: PathLike) -> None:
        """Write the code, the settings and any weights to a safetensors file."""
        _decoder_file.write(path, self._code, self._arguments(), self._weights)

    @staticmethod
    def load(path: PathLike, code: Code | None = None) -> "Decoder":
        """Read what ``save`` wrote. With ``code``, a file made for any other code is refused.

        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     Decoder(Code([[1, 1, 1]]), "min-sum").save(f"{folder}/parity.safetensors")
        ...     Decoder.load(f"{folder}/parity.safetensors").label
        'min-sum, layered, 50 iterations'
        """
        return _decoder_file.read(path, code, Decoder)

    @property
    def code(self) -> Code:
        return self._code

    @property
    def rule(self) -> str:
        return self._settings.rule.name

    @property
    def schedule(self) -> str:
        return "flooding" if self._settings.flooding else "layered"

    @property
    def max_iter(self) -> int:
        return self._settings.max_iter

    @property
    def precision(self) -> str:
        return self._settings.precision

    @property
    def early_stop(self) -> bool:
        return self._settings.early_stop

    @property
    def scale(self) -> float | None:
        return self._settings.rule.scale if self.rule == "normalized-min-sum" else None

    @property
    def offset(self) -> float | None:
        return self._settings.rule.offset if self.rule == "offset-min-sum" else None

    @property
    def weights(self) -> Weights | None:
        return self._weights

    @property
    def label(self) -> str:
        """A short description, for tables and legends."""
        parameter = "".join(
            f" {value:g}" for value in (self.scale, self.offset) if value is not None
        )
        if self._weights is not None:
            parameter = f" trained per {self._weights.per} ({self._weights.fingerprint[:4]})"
        precision = "" if self.precision == "float32" else f", {self.precision}"
        return f"{self.rule}{parameter}, {self.schedule}, {self.max_iter} iterations{precision}"

    @property
    def fingerprint(self) -> str:
        """A digest of the code, settings and weights, the same on any machine and release."""
        trained = [] if self._weights is None else [self._weights.fingerprint]
        text = json.dumps([self._code.fingerprint, self._arguments(), *trained], sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()[:32]

    def __repr__(self) -> str:
        return f"<Decoder {self.label}, of {self._code!r}>"

    def __getstate__(self) -> dict[str, Any]:
        arguments = self._arguments() | {"weights": self._weights}
        return {"version": _PICKLE_VERSION, "code": self._code, "arguments": arguments}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["version"] > _PICKLE_VERSION:
            raise ValueError("this decoder was pickled by a later release of pybp")
        Decoder.__init__(self, state["code"], **state["arguments"])

    def _arguments(self) -> dict[str, Any]:
        names = ("rule", "schedule", "max_iter", "precision", "early_stop", "scale", "offset")
        return {name: getattr(self, name) for name in names}

    @cached_property
    def _shape(self) -> tuple[int, int]:
        return self._code.H.shape

    @cached_property
    def _graph(self) -> Graph:
        return _graph.graph_of(self._code, by_rows=self.rule in _rules.HARD_RULES)

    def _engine(self, towards_syndrome: bool = False) -> "Engine":
        """The decoder object of the back end in use."""
        kernels = _backend.kernels
        key = kernels, towards_syndrome
        if key not in self._engines:
            graph = _graph.with_syndrome_bits(self._graph) if towards_syndrome else self._graph
            self._engines[key] = kernels.Decoder(
                self._settings, graph, self._weight_record(towards_syndrome)
            )
        return self._engines[key]

    def _message_output(self, batch: tuple[int, ...]) -> MessageOutput | None:
        """Scattered message bits are cheapest to gather as each frame is decoded.

        Finding them can take long, so that waits until someone asks for a message.
        """
        code = self._code
        if not code._knows_message or len(code._message_runs) < 2:
            return None
        return MessageOutput(code._message_runs, np.empty((*batch, code.k), np.uint8))

    def _weight_record(self, towards_syndrome: bool) -> _decoder_records.Weights | None:
        if self._weights is None:
            return None
        graph, per = self._graph, self._weights.per
        unit = np.float32(self._settings.rule.offset or 1)
        values = np.stack([self._weights.scales, self._weights.offsets / unit], 1)
        index = _graph.weight_index(graph, per)
        if towards_syndrome:
            # The syndrome's bits are certain, and a further weight of zero sends them nothing.
            by_circulant = index.reshape(-1, graph.lifting if per == "edge" else 1)
            index = np.insert(by_circulant, graph.layer_starts[1:], values.shape[2], 0).ravel()
            values = np.pad(values, ((0, 0), (0, 0), (0, 1)))
        return _decoder_records.Weights(np.ascontiguousarray(values), index)


def _check_weights(weights: object, code: Code, rule: str) -> None:
    if not isinstance(weights, Weights):
        raise TypeError(f"weights must be ldpc.Weights; got {type(weights).__name__}")
    if rule != "min-sum":
        raise ValueError(f"weights= belongs to rule 'min-sum'; rule {rule!r} has none")
    if weights.code != code or weights.scales.shape[1] != _graph.weight_count(code, weights.per):
        raise _decoder_file.other_code_error(weights.code, code)


def _typical_magnitude(code: Code, uncorrected: bool) -> float:
    """The int8 value for a frame's median LLR.

    A low-rate code works on small LLRs that must grow many times over, so it needs headroom. A
    high-rate code works on large ones, and needs fine steps to tell the few weak bits apart.
    But a long code has many small traps, which uncorrected messages leave only by growing.
    """
    checks, columns = code.H.shape
    unknown = columns - len(code.shortened)
    rate = (unknown - checks) / (unknown - len(code.punctured))
    highest = 9 if uncorrected and columns > 10_000 else 24
    return float(np.float32(min(2 + 22 * max(rate, 0.2), highest)))
