"""What Learn takes as usual air, on a device that watches one simulated sensor."""

import numpy as np
import pytest
from device import Device
from support import eventually

STEP_S = 30


class Room(Device):
    def fall(self, minutes, first, last=None):
        """The resistance is lower than usual by a factor that goes from `first` to `last`."""
        factors = np.geomspace(first, last or first, minutes * 60 // STEP_S)
        noise = np.random.default_rng(self.samples).normal(0, 0.01, len(factors))
        for part in np.array_split(1e5 / factors * np.exp(noise), -(-len(factors) // 20)):
            rows = (f"{STEP_S * (self.samples + n)},{ohms:.0f}\n" for n, ohms in enumerate(part))
            self.board.write(("time_s,gas_ohm\n" * (not self.samples) + "".join(rows)).encode())
            self.samples += len(part)
            self.board.drain()

    def shows(self, title):
        eventually(lambda: self.view()["headline"]["title"] == title)

    def learn(self):
        assert not self.call("learn")
        self.news()

    @property
    def offer(self):
        return self.contents()["watched"]["words"]


@pytest.fixture
def room(tmp_path):
    with Room(tmp_path / "nose") as room:
        room.fall(10, 1)
        assert not room.call("plan", stays=True, labels=[], seconds=60, question="watch")
        room.fall(120, 1)
        eventually(lambda: "Learn takes" in room.offer)
        room.learn()
        room.fall(60, 1)
        room.shows("As usual")
        yield room


def test_the_hours_before_a_leak_are_left_out_whatever_came_between(room):
    room.fall(300, 1, 2.3)
    room.fall(10, 4.5)
    room.shows("Unusual air")
    room.stop()
    room.start()
    room.fall(30, 2.3)
    room.shows("As usual")
    room.fall(120, 2.3, 3.3)
    room.shows("Unusual air")
    assert "no newly watched time" in room.offer


def test_a_leak_that_a_rezero_hid_is_left_out_after_the_undo(room):
    room.fall(60, 5)
    room.shows("Unusual air")
    room.call("rezero", force=True)
    room.fall(90, 5)
    room.shows("As usual")
    room.call("undo-rezero")
    room.fall(90, 1)
    room.shows("As usual")
    room.learn()
    room.fall(360, 1, 5)
    room.shows("Unusual air")


def test_a_moved_sensor_learns_its_new_place_as_the_manual_says(room):
    room.fall(60, 5)
    room.shows("Unusual air")
    room.call("rezero", force=True)
    assert not room.call("discard-label", name="air")
    room.fall(120, 5)
    eventually(lambda: "Learn takes" in room.offer)
    room.learn()
    room.fall(60, 5)
    room.shows("As usual")
    room.fall(420, 5, 20)
    room.shows("Unusual air")


def test_stopping_a_stretch_of_air_during_an_alarm_asks_again(room):
    assert not room.call("start", label="air")
    room.fall(30, 6)
    room.shows("Unusual air")
    assert "still going on" in room.call("stop")
    assert not room.call("stop", is_sure=True)
