"""SciPy's L-BFGS-B on our gradients."""

import math
import warnings
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.optimize import minimize
from sklearn.exceptions import ConvergenceWarning

from pybp import nn
from pybp._network_records import Array, Samples
from pybp.nn._samples import refuse_non_finite
from pybp.nn._training import loss_and_gradient, mean_loss

if TYPE_CHECKING:
    from pybp.sklearn._estimator import Estimator


def solve(model: "Estimator", net: nn.Sequential, samples: Samples) -> None:
    accepted = net.flat_parameters.astype(np.float64)
    model.n_iter_ = 0

    def objective(parameters: Array) -> tuple[float, Array]:
        with np.errstate(over="ignore"):
            net.flat_parameters[...] = parameters
        loss, gradient = loss_and_gradient(net, samples, model.alpha, per_batch=True)
        return loss, gradient.astype(np.float64, copy=False)

    def accept(parameters: Array, /) -> None:
        nonlocal accepted
        accepted = parameters
        model.n_iter_ += 1

    limits: Any = {"maxiter": int(model.max_iter), "maxfun": int(model.max_fun), "gtol": model.tol}
    try:
        result = minimize(
            objective, accepted, method="L-BFGS-B", jac=True, callback=accept, options=limits
        )
    finally:  # Never a trial point of the line search, even after Ctrl-C.
        net.flat_parameters[...] = accepted

    loss, gradient = objective(accepted)
    if not (math.isfinite(loss) and np.isfinite(gradient).all()):
        refuse_non_finite(net, samples)
        raise nn.DivergenceError(
            f"training diverged after {model.n_iter_} iterations: the loss or its gradient is no "
            "longer finite. Scale the inputs"
        )
    # The search needs the loss that the gradient belongs to, which is not always the one reported.
    share = model._reported_share(net)
    model.loss_ = loss if share == 1 else loss - (1 - share) * mean_loss(net, samples)
    if model.verbose:
        print(f"lbfgs: {model.n_iter_} iterations, loss {model.loss_:.8f}; {result.message}")
    if not result.success:
        warnings.warn(
            f"lbfgs stopped without converging, after {model.n_iter_} iterations "
            f"({result.message}). Raise max_iter or max_fun, or scale the inputs",
            ConvergenceWarning,
            stacklevel=4,
        )
