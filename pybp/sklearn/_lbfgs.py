"""SciPy's L-BFGS-B on our gradients."""

import math
import warnings
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.optimize import minimize
from sklearn.exceptions import ConvergenceWarning

from pybp import nn
from pybp._network_records import Array, Samples
from pybp.nn._faults import refuse_non_finite
from pybp.nn._training import loss_and_gradient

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

    def accept(xk: Array) -> None:
        nonlocal accepted
        accepted = xk
        model.n_iter_ += 1

    limits: Any = {"maxiter": int(model.max_iter), "maxfun": int(model.max_fun), "gtol": model.tol}
    try:
        result = minimize(
            objective, accepted, method="L-BFGS-B", jac=True, callback=accept, options=limits
        )
    finally:  # Never a trial point of the line search, even after Ctrl-C.
        net.flat_parameters[...] = accepted

    # The search needs the loss that the gradient belongs to, which is not always the one reported.
    model.loss_, gradient = loss_and_gradient(
        net, samples, model.alpha, per_batch=True, reported_share=model._reported_share(net)
    )
    if not (math.isfinite(model.loss_) and np.isfinite(gradient).all()):
        refuse_non_finite(net, samples)
        raise nn.DivergenceError(
            f"training diverged after {model.n_iter_} iterations: the loss or its gradient is no "
            "longer finite. Scale the inputs"
        )
    if model.verbose:
        print(f"lbfgs: {model.n_iter_} iterations, loss {model.loss_:.8f}; {result.message}")
    if not result.success:
        warnings.warn(
            f"lbfgs stopped without converging, after {model.n_iter_} iterations "
            f"({result.message}). Raise max_iter or max_fun, or scale the inputs",
            ConvergenceWarning,
            stacklevel=4,
        )
