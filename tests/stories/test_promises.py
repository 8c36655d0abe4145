"""One plain simulated story for each thing that the manual promises of states, names and amounts.

Each is written from its promise, and not from a rule. tools/study_rules.py plays them with one
rule switched off at a time, so their only arguments are models.
"""

import numpy as np
from jars import LADDER, LEVELS, steady
from support import GASES, RATE_HZ, conditions, finals, gases, puff, states, watch

from edgegas import Monitor
from edgegas.events import Drift, State, Verdict
from edgegas.simulation.sensor import Sensor, SensorArray

HOUR_S = 3600
STRANGERS = ["ammonia", "methanol", "toluene", "xylene"]
ONE_EXPOSURE = ["warming_up", "clean_air", "exposed", "recovering", "clean_air"]


def times_s(readings):
    return np.arange(len(readings)) / RATE_HZ


def names(events):
    """Early ones too."""
    return {event.gas for event in events if isinstance(event, Verdict)} - {None}


def is_batch_due(events):
    return any(event.batch_due for event in events if isinstance(event, Drift))


# Puffs


def test_a_puff_is_exposed_then_recovering_then_clean_air_with_one_final_verdict(model):
    for gas in GASES:
        events = watch(model, Sensor(seed=90).exposure(gas, after_s=400))
        assert (states(events), gases(events)) == (ONE_EXPOSURE, [gas])


def test_an_obvious_gas_is_named_early(model):
    early = 0
    for seed, gas in enumerate(GASES * 4):
        events = watch(model, Sensor(seed=200 + seed).exposure(gas))
        assert names(events) <= {gas}
        early += any(isinstance(e, Verdict) and e.gas and not e.final for e in events)
    assert early >= 6


def test_an_untaught_gas_gets_no_name_early_or_late(model):
    for seed, gas in enumerate(STRANGERS * 4):
        assert not names(watch(model, Sensor(seed=seed // 4).exposure(gas)))


def test_a_puff_that_ends_just_after_its_onset_is_too_short(model):
    (verdict,) = finals(watch(model, Sensor(seed=98).exposure("ethanol")[:100]))
    assert (verdict.gas, verdict.reason) == (None, "too_short")


def test_the_first_sensor_of_an_array_to_respond_opens_one_window_for_all(array):
    for seed, gas in enumerate(GASES):
        events = Monitor(array).feed(SensorArray(3, seed=50 + seed).exposure(gas, after_s=400))
        assert (states(events), gases(events)) == (ONE_EXPOSURE, [gas])


def test_a_puff_that_follows_another_too_soon_is_a_new_onset_and_gets_no_name(model):
    sensor = Sensor(seed=97)
    first = [sensor.breathe(20), sensor.breathe(40, "acetone"), sensor.breathe(15)]
    events = watch(model, *first, sensor.breathe(40, "ethanol"), sensor.breathe(100))
    assert ("exposed", "new_onset") in conditions(events)
    assert gases(events)[1:] == [None]


def test_a_second_gas_on_top_of_a_leak_withdraws_the_first_ones_name(model):
    sensor = Sensor(seed=108)
    first = [sensor.breathe(30), sensor.breathe(120, "acetone")]
    assert gases(watch(model, *first, sensor.breathe(600, "ethanol", 2)))[1:] == [None]


def test_a_leak_keeps_its_name_for_hours_and_clean_air_follows_it(model):
    sensor, monitor = Sensor(seed=7), Monitor(model)
    events = monitor.feed(np.hstack([sensor.breathe(60), sensor.breathe(4 * HOUR_S, "ethanol")]))
    assert (gases(events), states(events)[2:]) == (["ethanol"], ["exposed"])
    assert states(monitor.feed(sensor.breathe(HOUR_S / 2))) == ["recovering", "clean_air"]


def test_gas_that_creeps_back_is_exposed_again(model):
    sensor = Sensor(seed=96)
    first = [sensor.breathe(60), sensor.breathe(40, "ethanol"), sensor.breathe(60, "ethanol", 0.1)]
    back = sensor.breathe(1800, "ethanol", np.linspace(0.1, 1.5, 1800 * RATE_HZ))
    assert states(watch(model, *first, back))[3:5] == ["recovering", "exposed"]


def test_a_recovery_that_stops_short_is_a_raised_baseline_until_a_rezero(model):
    sensor, monitor = Sensor(seed=96), Monitor(model)
    strong = [sensor.breathe(60), sensor.breathe(40, "ethanol")]
    events = monitor.feed(np.hstack([*strong, sensor.breathe(1200, "ethanol", 0.03)]))
    assert conditions(events)[-2:] == [("recovering", None), ("exposed", "raised_baseline")]
    assert states(monitor.rezero()) == ["clean_air"]


# Clean air


def test_clean_air_with_a_daily_swing_stays_clean(model):
    events = watch(model, Sensor(seed=93, daily_swing=0.1).breathe(12 * HOUR_S))
    assert states(events) == ["warming_up", "clean_air"]


def test_a_rise_must_stand_clear_of_the_noise_for_a_few_seconds(model):
    readings = Sensor(seed=94).breathe(600)
    readings *= np.random.default_rng(0).normal(1, 0.008, len(readings))
    readings[1000 : 1000 + 2 * RATE_HZ] *= 1.5
    assert states(watch(model, readings)) == ["warming_up", "clean_air"]


def test_a_cold_heater_is_warming_up_until_it_steadies(model):
    air = Sensor(seed=95).breathe(1200)
    for start, heating_s in ((0.4, 20), (0.4, 120), (2.5, 20), (2.5, 120)):
        events = watch(model, air * (1 + (start - 1) * np.exp(-times_s(air) / heating_s)))
        assert (states(events), gases(events)) == (["warming_up", "clean_air"], [])
        assert events[1].time_s > 2 * heating_s


def test_a_leak_that_creeps_in_is_a_slow_rise_before_the_reading_doubles(model):
    air = Sensor(seed=96).breathe(2 * HOUR_S)
    events = watch(model, air * 2 ** (times_s(air) / (2 * HOUR_S)))
    assert conditions(events)[-1] == ("exposed", "slow_rise")
    assert not names(events)


def test_a_start_in_gas_is_a_missed_onset_until_the_gas_has_gone(model):
    sensor, monitor = Sensor(seed=101), Monitor(model)
    sensor.breathe(300, "ethanol")
    during = monitor.feed(sensor.breathe(300, "ethanol"))
    assert conditions(during)[1:] == [("exposed", "onset_missed")]
    after = monitor.feed(np.hstack([sensor.breathe(300), sensor.exposure("acetone")]))
    assert (states(after)[:2], gases(after)) == (["clean_air", "exposed"], ["acetone"])


def test_what_is_known_of_clean_air_outlasts_a_restart_in_a_weak_leak(model):
    sensor, monitor = Sensor(seed=106), Monitor(model)
    monitor.feed(np.hstack([sensor.breathe(30), sensor.breathe(300, "acetone", 0.05)]))
    events = Monitor(model, monitor.memory).feed(sensor.breathe(300, "acetone", 0.05))
    assert states(events) == ["warming_up", "exposed"]


def test_only_the_clean_air_of_the_last_day_is_remembered(model):
    monitor, air = Monitor(model), Sensor(seed=107).breathe(300)
    monitor.feed(0.6 * air)
    memory = monitor.memory.after_absence(7 * 24 * HOUR_S, model.card.signal.rules)
    assert states(Monitor(model, memory).feed(air))[-1] == "clean_air"


# Faults


def reasons_of_faults(model, bad):
    """The readings are bad for a while, between two stretches of clean air."""
    sensor = Sensor(seed=99, daily_swing=0)
    events = watch(model, sensor.breathe(100), bad, sensor.breathe(300))
    assert not names(events)
    assert states(events)[-1] == "clean_air"
    return [e.reason for e in events if isinstance(e, State) and e.state == "fault"]


def test_a_reading_that_never_changes_is_stuck(model):
    assert reasons_of_faults(model, np.full(1000, 450)) == ["stuck"]


def test_a_reading_at_the_end_of_its_range_is_railed(model):
    assert reasons_of_faults(model, np.full(1000, 4095)) == ["railed"]


def test_a_dead_heater_is_out_of_range(model):
    dead = np.random.default_rng(0).integers(20, 23, 3000)
    assert reasons_of_faults(model, dead)[0] == "out_of_range"
    assert set(states(watch(model, dead))) == {"fault"}


def test_a_reading_that_drops_far_below_all_known_clean_air_is_out_of_range(model):
    assert reasons_of_faults(model, Sensor(seed=1).breathe(600) / 5) == ["out_of_range"]


def test_a_reading_that_swings_wildly_is_unstable(model):
    swinging = 455 * (1 + 0.2 * np.sin(np.arange(3000) / 10))
    assert reasons_of_faults(model, swinging) == ["unstable"]


def test_a_reading_that_is_far_noisier_than_in_training_is_unstable(model):
    noisy = 455 * np.random.default_rng(0).normal(1, 0.06, 3000)
    assert conditions(watch(model, noisy))[-1] == ("fault", "unstable")


def test_a_leak_that_begins_in_or_after_a_noisy_spell_is_not_clean_air(model):
    for seed, noisy_s in enumerate((5, 12, 100, 200) * 3):
        sensor, random = Sensor(seed=seed), np.random.default_rng(seed)
        air = sensor.breathe(noisy_s + 20)
        air[: noisy_s * RATE_HZ] *= random.normal(1, 0.06, noisy_s * RATE_HZ)
        assert states(watch(model, air, sensor.breathe(600, "acetone", 0.2)))[-1] == "exposed"


def test_puffs_from_a_pump_are_no_heater_cycle(model):
    sensor = Sensor(seed=31)
    stretches = [sensor.breathe(*each) for each in [(60,), *[(40, "ethanol"), (60,)] * 12]]
    assert "fault" not in states(watch(model, *stretches))


def test_puffs_by_hand_are_no_heater_cycle(model):
    sensor = Sensor(seed=31)
    assert "fault" not in states(watch(model, *(sensor.exposure("ethanol") for _ in range(12))))


# Smells that stay


def test_a_smell_that_stays_is_named_and_clean_air_follows_it(jars):
    stays = [steady(LEVELS[label], 200, 30) for label in ("air", "coffee", "air")]
    events = Monitor(jars).feed(np.vstack(stays))
    assert (names(events), states(events)[-1]) == ({"coffee"}, "clean_air")


def test_one_wrong_sample_does_not_end_clean_air(jars):
    air = steady(LEVELS["air"], 300, 30)
    air[205] *= 10
    assert states(Monitor(jars).feed(air)) == ["warming_up", "clean_air"]


def test_a_smell_that_creeps_in_is_named_only_as_what_it_ends_at(ladder):
    monitor, creep = Monitor(ladder), np.outer(np.linspace(0, 1, HOUR_S), LADDER["strong"])
    events = monitor.feed(steady(creep, HOUR_S, 30))
    assert ("exposed", "slow_rise") in conditions(events)
    assert not names(events)
    assert gases(monitor.feed(steady(LADDER["strong"], HOUR_S // 2, 30)))[-1] == "strong"


def test_a_slow_rise_is_seen_even_if_only_one_of_the_sensors_smells_it(smoke):
    creep = np.outer(np.linspace(0, 0.7, 3 * HOUR_S), [1, 0, 0])
    assert ("exposed", "slow_rise") in conditions(Monitor(smoke).feed(steady(creep, len(creep))))


def test_after_a_rezero_the_air_of_another_place_is_clean(jars):
    monitor, air = Monitor(jars), steady(LEVELS["air"], 2000, 7, shift=0.2)
    monitor.feed(air[:200])
    assert monitor.rezero()[0].done
    assert states(monitor.feed(air[200:])) in ([], ["clean_air"])


# Drift


def test_a_batch_is_due_for_an_aged_sensor_and_not_for_a_new_one(model):
    for age in (0, 0.8):
        sensor = Sensor(seed=104, age=age)
        events = watch(model, *(sensor.exposure(gas, after_s=600) for gas in GASES * 2))
        assert is_batch_due(events) == bool(age)


def test_a_few_untaught_puffs_are_not_drift(model):
    sensor = Sensor(seed=8)
    smells = [*GASES[:2], *["ammonia", "toluene", "xylene"] * 2]
    assert not is_batch_due(watch(model, *(sensor.exposure(g, after_s=900) for g in smells)))


def test_a_minute_or_two_of_an_untaught_smell_is_not_drift(jars):
    air, stranger = steady(LEVELS["air"], 600, 30), steady([0.1, 0.2, 1.2], 120, 30)
    assert not is_batch_due(Monitor(jars).feed(np.vstack([air, stranger, air])))


def test_a_batch_is_due_well_before_the_names_go_wrong(continuous):
    monitor, wrong = Monitor(continuous), []
    for seed, age in enumerate(np.linspace(0, 0.8, 30)):
        for gas in GASES:
            events = monitor.feed(Sensor(seed=100 + seed, age=age).record(gas, 900))
            wrong += [name not in (gas, None) for name in gases(events)]
            if is_batch_due(events):
                assert np.mean(wrong[-50:]) < 0.1
                return
    raise AssertionError("no batch was ever due")


# Amounts


def amounts_of_100_ppm(model, age, count):
    sensor = Sensor(seed=904, age=age, daily_swing=0)
    stretches = [(15, None), (40, "ethanol"), (600, None)] * count
    return [v.amount for v in finals(watch(model, *(sensor.breathe(*s) for s in stretches)))]


def test_a_response_far_beyond_the_calibration_gets_no_amount(calibrated):
    for ppm, reason in ((27, "too_weak"), (370, "too_strong")):
        (verdict,) = finals(watch(calibrated, puff("ethanol", ppm, seed=901)))
        assert (verdict.amount, verdict.amount_reason) == (None, reason)


def test_a_gas_that_comes_in_another_way_gets_no_wrong_amount(calibrated):
    for seconds in (20, 30, 55, 85):
        (verdict,) = finals(watch(calibrated, puff("ethanol", 100, seed=905, seconds=seconds)))
        assert verdict.amount is None or verdict.amount.low < 100 < verdict.amount.high


def test_clean_air_that_has_moved_withholds_the_amount(calibrated):
    (verdict,) = finals(watch(calibrated, 0.75 * puff("ethanol", 100, seed=900)))
    assert (verdict.gas, verdict.amount_reason) == ("ethanol", "drifted")


def test_an_interval_allows_for_ageing_that_nothing_has_noticed_yet(calibrated):
    assert all(a.low < 100 < a.high for a in amounts_of_100_ppm(calibrated, 0.04, 4))


def test_an_interval_widens_as_the_drift_indicator_rises(calibrated):
    new, aged = (amounts_of_100_ppm(calibrated, age, 8)[-1] for age in (0, 0.1))
    assert aged.high / aged.low > 1.1 * new.high / new.low
    assert all(amount.low < 100 < amount.high for amount in (new, aged))
