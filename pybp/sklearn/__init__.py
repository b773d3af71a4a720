"""Drop-in replacements for scikit-learn's ``MLPClassifier`` and ``MLPRegressor``.

>>> from pybp.sklearn import MLPClassifier
>>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], ["same", "other", "other", "same"]
>>> MLPClassifier(solver="lbfgs", random_state=0).fit(X, y).predict([[0, 1]]).tolist()
['other']
"""

try:
    from sklearn.utils.validation import validate_data as _  # noqa: F401
except ImportError as error:
    raise ImportError(
        "pybp.sklearn needs scikit-learn 1.6 or later: pip install --upgrade scikit-learn"
    ) from error

from pybp.sklearn._classifier import MLPClassifier
from pybp.sklearn._regressor import MLPRegressor

__all__ = ["MLPClassifier", "MLPRegressor"]
