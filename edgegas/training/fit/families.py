"""Step 1: which feature families a stage has, with the biases that they learn."""

from edgegas.arrays import Floats
from edgegas.features.convolution import Convolutions
from edgegas.features.families import Family, view
from edgegas.signal.settings import SignalSettings
from edgegas.training.data.framing import FRAMINGS
from edgegas.training.fit.recipes import Recipe


def learn_families(responses: Floats, signal: SignalSettings, recipe: Recipe) -> tuple[Family, ...]:
    """In the order of the recipe's `ridge.mix`."""
    framing = FRAMINGS[signal.framing]
    families = [Family(recipe.reservoir_view or framing.sized_view)]
    if recipe.convolution_features:
        for name in (framing.sized_view, framing.shape_view):
            series = view(name, responses, signal)
            families.append(Family(name, Convolutions.learn(series, recipe.convolution_features)))
    return tuple(families)
