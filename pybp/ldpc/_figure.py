"""A pyplot figure that a notebook shows only once. Importing this needs matplotlib."""

from matplotlib import get_backend, pyplot
from matplotlib.figure import Figure


class ShownOnce(Figure):
    """A notebook draws a cell's result, and then every figure that pyplot still holds."""

    def _ipython_display_(self) -> None:
        if get_backend().endswith("inline"):
            pyplot.close(self)
        # This tells IPython to draw it in the usual way.
        raise NotImplementedError
