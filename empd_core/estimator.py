"""Any scikit-learn classifier on the panel: the same folds and panels, one fit at a time."""

from typing import Any

import numpy as np

from empd_core.folds import Repeat


class Estimator:
    is_compiled = False

    def __init__(self, classifier: Any, X: np.ndarray, seed: int) -> None:
        from sklearn.base import clone

        self.name, self._X = type(classifier).__name__, X
        self._classifier = clone(classifier)
        settings = classifier.get_params()
        unseeded = [k for k, value in settings.items() if k.endswith("random_state") and not value]
        self._classifier.set_params(**dict.fromkeys(unseeded, seed % 2**32))
        self._weights_name = _weights_name(classifier)

    def held_out_scores(
        self, repeat: Repeat, panels: np.ndarray, panel_sizes: np.ndarray
    ) -> np.ndarray:
        """Scores (sizes, panel sizes, samples), positive for a sample called a case.

        Of several classes, they are the class called.
        """
        from sklearn.base import clone

        model = clone(self._classifier)
        refit_is_fresh = not any(k.endswith("warm_start") for k in model.get_params())
        scores = np.zeros((panels.shape[1], len(panel_sizes), len(repeat.y)), np.float32)
        for fold, (test, weights) in enumerate(zip(repeat.test, repeat.weights, strict=True)):
            train = weights > 0
            options = {self._weights_name: weights[train]} if self._weights_name else {}
            for size in range(len(scores)):
                genes = self._X[:, panels[fold if repeat.first_own[fold] <= size else -1, size]]
                for index, m in enumerate(panel_sizes):
                    model = model if refit_is_fresh else clone(model)
                    model.fit(genes[train, :m], repeat.y[train], **options)
                    scores[size, index, test] = _scores(model, genes[test, :m], repeat.y.max() + 1)
        return scores


def _weights_name(classifier: Any) -> str | None:
    """The argument of `fit` that takes the class weights; None if it has its own, or takes none."""
    from sklearn.pipeline import Pipeline
    from sklearn.utils.validation import has_fit_parameter

    if isinstance(classifier, Pipeline):
        step, last = classifier.steps[-1]
        return (name := _weights_name(last)) and f"{step}__{name}"
    if any(k.endswith("class_weight") and v for k, v in classifier.get_params().items()):
        return None
    if has_fit_parameter(classifier, "sample_weight"):
        return "sample_weight"
    # A search over parameters hands the arguments of `fit` on to what it tunes.
    return _weights_name(classifier.estimator) if hasattr(classifier, "refit") else None


def _scores(model: Any, X: np.ndarray, n_classes: int) -> np.ndarray:
    if n_classes > 2:
        return model.predict(X)
    if hasattr(model, "decision_function"):
        return model.decision_function(X)
    if hasattr(model, "predict_proba"):
        return model.predict_proba(X)[:, 1] - 0.5
    return model.predict(X) - 0.5
