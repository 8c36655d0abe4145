"""Plays random orders of a person's actions against the real `edgegas run`, on SIMULATED sensors.

python tools/journeys.py [--seed N] [--minutes M] [--verbose]

It exits 0 if every promise held. Otherwise it prints the shortest order that it found to break
one. journey/machine.py has the steps, and journey/promises.py what must hold.
journey/questions.py has both for a watch and for grades.
"""

import argparse
import random
import sys
import time
from itertools import count

from hypothesis import HealthCheck, Verbosity, seed, settings
from hypothesis.stateful import run_state_machine_as_test
from journey.machine import Journey
from journey.questions import QuestionJourney

_KINDS = (QuestionJourney, Journey, Journey)
"""They take turns, from the one that the seed picks."""
_STEPS = 25
_JOURNEYS_OF_A_SEED = 10
"""Hypothesis spends the first tenth of its examples on the simplest ones."""
_LEAST_SHRINKING_S = 300


class TimeIsUp(KeyboardInterrupt):
    """This is an interrupt, because Hypothesis reports any other early end as a flaky journey."""


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--minutes", type=float, default=5)
    parser.add_argument("--verbose", action="store_true", help="print each step")
    args = parser.parse_args()
    deadline_s, lengths, broken = time.monotonic() + 60 * args.minutes, [], []

    class Timed:
        def note(self, name, values):
            if time.monotonic() > deadline_s:
                raise TimeIsUp
            super().note(name, values)
            if args.verbose:
                print(self.order[-1], flush=True)

        def teardown(self):
            nonlocal deadline_s
            lengths.append(len(self.order))
            if isinstance(failure := sys.exception(), Exception):
                if not broken:  # finding a shorter order takes time of its own
                    deadline_s = max(deadline_s, time.monotonic() + _LEAST_SHRINKING_S)
                broken.append((self.order, failure, self.person and self.person.device.said[-10:]))
            super().teardown()

    how = settings(
        max_examples=_JOURNEYS_OF_A_SEED,
        stateful_step_count=_STEPS,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
        report_multiple_bugs=False,
    )
    try:
        for round_number in count():
            kind = _KINDS[(args.seed + round_number) % len(_KINDS)]
            timed = type("TimedJourney", (Timed, kind), {})
            machine = seed(f"{args.seed} {round_number}")(lambda timed=timed: timed())
            run_state_machine_as_test(machine, settings=how)
    except TimeIsUp:
        pass
    except Exception:
        if not broken:
            raise
    if not broken:
        print(f"Seed {args.seed}: every promise held, in {sum(lengths)} steps.")
        return 0
    order, failure, said = min(broken, key=lambda each: len(each[0]))
    print(f"Seed {args.seed}: a promise was broken by this order.", *order, sep="\n  ")
    print(f"{type(failure).__name__}: {failure}", "The device last said:", *said or (), sep="\n")
    return 1


if __name__ == "__main__":
    sys.exit(main())
