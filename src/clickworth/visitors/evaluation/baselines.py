"""The models that the default is compared with, all fitted on the same examples."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from clickworth.visitors.network.vocabulary import Array
from clickworth.visitors.value.features import Features, prior_weights
from clickworth.visitors.value.fitting import Examples
from clickworth.visitors.value.regression import fit_linear, with_link

BASELINE = "Recency and frequency"
VECTOR_PAIRS = [
    (f"{model} on counts", f"{model} on counts and vector") for model in ("Poisson", "Deep network")
]
_POISSON_PENALTY = 50.0
_TREES = {
    "objective": "binary",
    "learning_rate": 0.03,
    "num_leaves": 8,
    "min_sum_hessian_in_leaf": 3,
    "lambda_l2": 10,
    "feature_fraction": 0.3,
    "max_bin": 63,
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 1,
    "verbose": -1,
}
_TREE_ROUNDS = 250
_LAYERS, _EPOCHS = (64, 32), 8


@dataclass(frozen=True)
class Inputs:
    """The same visitors and times, as hand-made counts and as the classic model's vector."""

    features: Features
    vector: Array

    def matrix(self, with_vector: bool) -> Array:
        counts = self.features.of("counts", live=False)
        # The cells have no bound, unlike the output and the answers.
        return np.column_stack((counts, np.tanh(self.vector))) if with_vector else counts


def fit_rivals(examples: Examples, vector: Array) -> dict[str, Callable[[Inputs], Array]]:
    """Each is fitted on moments in the calendar alone, as that is what they are tested on."""
    rows, moments = ~examples.moments.live, examples.moments
    taught = Inputs(
        replace(
            examples.features,
            states=examples.features.states[rows],
            time=moments.time[rows],
            window=moments.window[rows],
        ),
        vector[rows],
    )

    def rival(learn: Callable[..., Callable[[Array], Array]], with_vector: bool) -> Callable[[Inputs], Array]:
        predict = learn(taught.matrix(with_vector), moments.buying_days[rows], moments.weight[rows])
        return lambda inputs: predict(inputs.matrix(with_vector))

    return {
        "LightGBM on counts": rival(_trees, False),
        **{
            name: rival(learn, with_vector)
            for pair, learn in zip(VECTOR_PAIRS, (_poisson, _deep), strict=True)
            for name, with_vector in zip(pair, (False, True), strict=True)
        },
    }


def _trees(features: Array, days: Array, weight: Array) -> Callable[[Array], Array]:
    import lightgbm

    trees = lightgbm.train(_TREES, lightgbm.Dataset(features, days > 0, weight=weight), _TREE_ROUNDS)
    return lambda asked: np.asarray(trees.predict(asked, num_threads=1))


def _poisson(features: Array, days: Array, weight: Array) -> Callable[[Array], Array]:
    rate = fit_linear(features, days, weight, _POISSON_PENALTY, prior_weights(features.shape[1]))
    return with_link(rate, features, days > 0, weight).probability


def _deep(features: Array, days: Array, weight: Array) -> Callable[[Array], Array]:
    """Trained on the sample as drawn, where converters are common, then calibrated to their true weight."""
    from sklearn.neural_network import MLPClassifier

    centre, spread = features.mean(axis=0), features.std(axis=0) + 1
    network = MLPClassifier(_LAYERS, alpha=3, max_iter=_EPOCHS, random_state=0)
    converts = days > 0
    balanced = weight / np.where(converts, weight[converts].mean(), weight[~converts].mean())
    with warnings.catch_warnings(action="ignore"):  # that it stops before it converges, as it is meant to
        network.fit((features - centre) / spread, converts, sample_weight=balanced)

    def logit(asked: Array) -> Array:
        chance = network.predict_proba((asked - centre) / spread)[:, 1:].clip(1e-6, 1 - 1e-6)
        return np.asarray(np.log(chance / (1 - chance)))

    calibrated = fit_linear(logit(features), converts, weight, 1, np.ones(1))
    return lambda asked: calibrated.probability(logit(asked))
