"""The classifier, and its encoding of labels."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets

from pybp import nn
from pybp._network_records import Array, Samples
from pybp.nn._targets import ClassWeight
from pybp.sklearn._estimator import Estimator, has_stochastic_solver


@dataclass(eq=False, repr=False)
class MLPClassifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    """A multilayer perceptron that minimises cross-entropy + alpha / (2 · rows) · Σ W².

    It takes the parameters of `sklearn.neural_network.MLPClassifier`, with the same meanings and
    defaults, and has its fitted attributes. It computes in float32 if X is float32, else in
    float64.

    Args:
        class_weight: A weight for each label, as a mapping, or "balanced", which gives each class
            the same total weight. It multiplies `sample_weight`.
        dropout: The share of each hidden layer's outputs that a training step zeroes.

    >>> from sklearn.datasets import load_digits
    >>> X, y = load_digits(return_X_y=True)
    >>> model = MLPClassifier(dropout=0.1, random_state=0).fit(X[::2], y[::2])
    >>> model.score(X[1::2], y[1::2]) > 0.95
    True
    """

    class_weight: Mapping[Any, float] | str | None = field(default=None, kw_only=True)

    def fit(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> "MLPClassifier":
        """Train on (rows, features) X. y is (rows,) labels, or (rows, labels) zeros and ones."""
        with self._training(partial=False) as afresh:
            X, y = self._checked_data(X, y, afresh)
            self._set_classes(_classes_in(y), y.ndim == 2, afresh)
            self._learn(X, y, sample_weight, afresh, partial=False)
        return self

    @available_if(has_stochastic_solver)  # type: ignore[untyped-decorator]
    def partial_fit(
        self,
        X: Any,
        y: Any,
        sample_weight: ArrayLike | None = None,
        classes: ArrayLike | None = None,
    ) -> "MLPClassifier":
        """Train for one more epoch on these rows. The first call must list all `classes`."""
        with self._training(partial=True) as afresh:
            if afresh and classes is None:
                raise ValueError("the first call to partial_fit must list all labels in classes=")
            if self.class_weight == "balanced":
                raise ValueError(
                    "partial_fit cannot tell the class sizes from one batch, so class_weight must "
                    "be a mapping, not 'balanced'"
                )
            X, y = self._checked_data(X, y, afresh)
            known = self.classes_ if classes is None else _classes_in(np.asarray(classes).ravel())
            self._set_classes(known, y.ndim == 2, afresh)
            self._learn(X, y, sample_weight, afresh, partial=True)
        return self

    def predict(self, X: Any) -> Array:
        """Each row's label, or, after a multi-label fit, its row of zeros and ones."""
        decisions = self._decisions(self._outputs(X))
        return decisions if self._is_multilabel else self.classes_.take(decisions, mode="clip")

    def predict_proba(self, X: Any) -> Array:
        """The (rows, classes) probabilities, in the order of `classes_`."""
        outputs = self._outputs(X)
        return np.concatenate([1 - outputs, outputs], axis=1) if self.n_outputs_ == 1 else outputs

    def predict_log_proba(self, X: Any) -> Array:
        """The logarithm of `predict_proba`."""
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(self.predict_proba(X)))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def _set_classes(self, classes: Array, is_multilabel: bool, afresh: bool) -> None:
        if afresh:
            self.classes_: Array = classes
            self._is_multilabel: bool = is_multilabel
        elif is_multilabel != self._is_multilabel:
            expected = "a column for each label" if self._is_multilabel else "one label in each row"
            raise ValueError(f"y must have {expected}, as in the earlier fit")
        elif classes is not self.classes_ and not np.array_equal(classes, self.classes_):
            raise ValueError(
                f"warm_start and partial_fit need the earlier fit's classes, {self.classes_}; "
                f"got {classes}"
            )

    def _encoded(self, y: Array) -> tuple[Array, nn.Dense, ClassWeight]:
        count = len(self.classes_)
        if self._is_multilabel:
            if self.class_weight is not None:
                raise ValueError("class_weight needs one label in each row; use sample_weight")
            return _indicators(y, count), nn.Dense(count, "sigmoid"), None
        output = nn.Dense(count, "softmax") if count > 2 else nn.Dense(1, "sigmoid")
        return _positions(y, self.classes_), output, self._class_weight_by_position()

    def _class_weight_by_position(self) -> ClassWeight:
        if self.class_weight is None or isinstance(self.class_weight, str):
            return self.class_weight
        weights = compute_class_weight(self.class_weight, classes=self.classes_, y=self.classes_)
        return dict(enumerate(weights))

    def _decisions(self, outputs: Array) -> Array:
        """Zeros and ones if multi-label, else positions in `classes_`."""
        if self._is_multilabel:
            return (outputs > 0.5).astype(int)
        return outputs[:, 0] > 0.5 if self.n_outputs_ == 1 else np.asarray(outputs.argmax(axis=1))

    def _score_outputs(self, outputs: Array, targets: Array, weights: Array | None) -> float:
        rows = len(outputs)
        matches = self._decisions(outputs).reshape(rows, -1) == targets.reshape(rows, -1)
        return float(np.average(matches.all(axis=1), weights=weights))

    def _strata(self, samples: Samples) -> Array | None:
        return None if self._is_multilabel or samples.targets is None else samples.targets.ravel()


def _classes_in(y: Array) -> Array:
    if y.dtype.kind not in "biuU":
        check_classification_targets(y)
    return np.unique(y) if y.ndim == 1 else np.arange(y.shape[1])


def _positions(y: Array, classes: Array) -> Array:
    """Where each label stands in the sorted classes."""
    try:
        positions = classes.searchsorted(y)
    except TypeError:  # Labels of another type than the classes.
        positions = np.zeros(len(y), np.intp)
    known = classes.take(positions, mode="clip") == y
    if not known.all():
        row = known.argmin()
        raise ValueError(f"y must hold only the classes {classes}; got {y[row]} in row {row}")
    return positions


def _indicators(y: Array, labels: int) -> Array:
    if y.shape[1] != labels:
        raise ValueError(f"y must have a column for each of {labels} classes; got {y.shape[1]}")
    ones = y == 1
    valid = ones | (y == 0)
    if not valid.all():
        row, column = np.argwhere(~valid)[0]
        raise ValueError(
            f"y with several columns must hold only 0 and 1; got {y[row, column]} in row {row}. "
            "For several multi-class outputs, use sklearn.multioutput.MultiOutputClassifier"
        )
    return np.asarray(ones)
