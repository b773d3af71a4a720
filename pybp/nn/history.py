"""The record of one call to `fit`."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from pybp import _pictures
from pybp._files import PathLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(repr=False)
class History:
    """What happened in each epoch of a fit.

    Attributes:
        loss: The mean loss of each epoch's batches, each taken before its update, with any L2 term.
        validation_loss: The loss on the validation data after each epoch, without an L2 term.
        gradient_norms: If asked for, each epoch's mean gradient norm before clipping, keyed by the
            index of each layer that has parameters.
        best_epoch: With `patience`, the index of the epoch whose weights the network now has.
        stopped_by: "epochs", "patience", "time_limit" or "callback".
        precision: The precision in which the matrix products ran.
        seconds: The time that the fit took.

    >>> History(loss=[0.9, 0.25], seconds=2)
    History(2 epochs in 2 s, loss 0.25)
    """

    loss: list[float] = field(default_factory=list)
    validation_loss: list[float] = field(default_factory=list)
    gradient_norms: dict[int, list[float]] = field(default_factory=dict)
    best_epoch: int | None = None
    stopped_by: str = "epochs"
    precision: str = "float32"
    seconds: float = 0.0

    @property
    def epochs(self) -> int:
        """The epochs that ran, one that the time limit cut short included."""
        return len(self.loss)

    def summary(self) -> str:
        """The latest losses, as text."""
        return ", ".join(f"{name} {losses[-1]:.4g}" for name, losses in self._curves().items())

    def __repr__(self) -> str:
        parts = [f"{self.epochs} epochs in {self.seconds:.3g} s", self.summary()]
        if self.stopped_by != "epochs":
            parts.append(f"stopped by {self.stopped_by}")
        return f"History({', '.join(filter(None, parts))})"

    def plot(self, path: PathLike | None = None, *, ax: "Axes | None" = None) -> "Axes":
        """Draw the loss curves on `ax`, or in a new figure. Needs matplotlib.

        `path` is a picture to save, such as "loss.png". Without it, the figure belongs to pyplot.
        """
        if path is not None:
            _pictures.picture_format(path)
        if ax is None and path is None:
            ax = _pictures.matplotlib("pyplot").subplots()[1]
        elif ax is None:
            ax = _pictures.matplotlib("figure").Figure(layout="constrained").subplots()
        curves = self._curves()
        for name, losses in curves.items():
            marker = "." if len(losses) <= 30 else None
            ax.plot(range(1, len(losses) + 1), losses, marker=marker, label=name)
        if self.best_epoch is not None:
            ax.axvline(self.best_epoch + 1, color="gray", linestyle=":", label="best epoch")
        positive = all(min(losses) > 0 for losses in curves.values())
        ax.set(xlabel="epoch", ylabel="loss", yscale="log" if positive else "linear")
        ax.locator_params(axis="x", integer=True)
        if curves:
            ax.legend()
        if path is not None:
            _pictures.save(ax.figure, path)
        return ax

    def _curves(self) -> dict[str, list[float]]:
        curves = {"loss": self.loss, "validation loss": self.validation_loss}
        return {name: losses for name, losses in curves.items() if losses}
