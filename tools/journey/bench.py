"""The truth of a journey: three SIMULATED sensors, and the board that they are on."""

import numpy as np

from edgegas.simulation.board import VirtualBoard, lines
from edgegas.simulation.sensor import Sensor, channels_of, write_recording

WIDTH = 3
GASES = ("ethanol", "methane", "acetone")
AIR = "air"
PUFF_S, AFTER_PUFF_S, SETTLING_S, STAY_S = 30, 60, 240, 130
_TAKING_ON_S, _LETTING_GO_S = 5, 20


class Nose:
    """`shift` moves the level of clean air, and `share` of that moves each gas too."""

    def __init__(self, stays, share=1.0, seed=0):
        self.rate_hz = 1 if stays else 2
        self.share, self.shift = share if stays else 1.0, 0.0
        self._sensors = [Sensor(self.rate_hz, seed + n, 0, 0, kind=n) for n in range(WIDTH)]
        self._in_gas = 0.0

    @property
    def age(self):
        return self._sensors[0].age

    def set_age(self, age):
        for sensor in self._sensors:
            sensor.age = age

    def breathe(self, seconds, smell=AIR, strength=1.0):
        gas = None if smell == AIR else smell
        counts = np.column_stack([s.breathe(seconds, gas, strength) for s in self._sensors])
        aim, lag_s = (1, _TAKING_ON_S) if gas else (0, _LETTING_GO_S)
        fading = np.exp(-np.arange(1, len(counts) + 1) / self.rate_hz / lag_s)
        in_gas = aim + (self._in_gas - aim) * fading
        self._in_gas = in_gas[-1]
        return counts * np.exp(self.shift * (1 - (1 - self.share) * in_gas))[:, None]

    def levels(self, smell):
        """Where it settles today."""
        twin = Nose(stays=True, share=self.share)
        twin.shift = self.shift
        twin.set_age(self.age)
        return np.log(twin.breathe(1000, smell)[-100:]).mean(axis=0)


def write_takes(folder, stays, smells):
    """What someone else recorded with this sensor when it was new."""
    for number in range(4 * len(smells)):
        nose, smell = Nose(stays, seed=100 + 10 * number), smells[number % len(smells)]
        if stays:
            frames = nose.breathe(SETTLING_S + STAY_S, smell)[-STAY_S:]
            name = f"day-{number // len(smells) % 2}/{number}.csv"
        else:
            strength = (0.7, 1, 1.4, 1)[number // len(smells)]
            parts = [(20, AIR), (PUFF_S, smell, strength), (AFTER_PUFF_S, AIR)]
            frames, name = np.vstack([nose.breathe(*part) for part in parts]), f"{number}.csv"
        write_recording(folder / smell / name, frames, nose.rate_hz)


class Bench:
    """It remembers every frame that it has sent, and no two are alike."""

    def __init__(self, link, nose):
        self.link, self.nose = link, nose
        self.smell = AIR
        self.sent = []
        self._places = {}
        self._board = None
        self._on_this_board = 0

    def plug_in(self):
        self._board, self._on_this_board = VirtualBoard(self.link), 0

    def unplug(self):
        if self._board:
            self._board.unplug()

    def give(self, seconds, smell=None, strength=1.0):
        self.smell = smell or self.smell
        self.send(self.nose.breathe(seconds, self.smell, strength))

    def send(self, frames):
        marks = (len(self.sent) + np.arange(len(frames))) * 1e-7
        frames = (frames.round(1) + marks[:, None]).round(7)
        first, rate_hz = self._on_this_board, self.nose.rate_hz
        times_s = (first + np.arange(len(frames))) / rate_hz
        spoken = lines(times_s, frames, rate_hz, channels_of(WIDTH), first)
        self._board.write(b"".join(line for _, line in spoken))
        self._on_this_board += len(frames)
        for frame in map(tuple, frames.tolist()):
            self._places[frame] = len(self.sent)
            self.sent.append(frame)

    def places_of(self, frames):
        """Where each was among the frames that were sent, or None if it never was."""
        return [self._places.get(frame) for frame in map(tuple, frames.tolist())]
