"""Each of these fails with its rule switched off. tools/study_rules.py finds the others' tests."""

from dataclasses import replace

from support import conditions, watch

from edgegas.model.file import ModelFile
from edgegas.model.inference import Model
from edgegas.simulation.sensor import Sensor


def test_a_model_goes_by_the_rules_that_it_stores(trained):
    file = ModelFile.read(trained)
    card, store = file.contents(with_store=True)
    deaf = replace(card.signal, rules=replace(card.signal.rules, recovering_below=0))
    other = Model.from_bytes(file.with_card(replace(card, signal=deaf), store))
    exposure = Sensor(seed=1).exposure("ethanol")
    assert ("recovering", None) in conditions(watch(trained, exposure))
    assert ("recovering", None) not in conditions(watch(other, exposure))
