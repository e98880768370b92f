"""Times contenders in alternating rounds."""

import statistics
import timeit
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

# A Trial runs one round and returns its figure, usually seconds per call.
Trial = Callable[[], float]

OURS = "dlpackgo"


@dataclass(frozen=True)
class Figures:
    """What one row measured. Lower is better."""

    ours: float
    others: Mapping[str, float] = field(default_factory=dict)
    unit: str = "s"

    @property
    def ratio(self) -> float | None:
        """Our figure over the best of the others."""
        return self.ours / min(self.others.values()) if self.others else None


@dataclass(frozen=True)
class Row:
    """One line of the table. target bounds the ratio, or our own figure where there is no other."""

    name: str
    target: float | None
    measure: Callable[[], Figures]
    is_absolute: bool = False  # target bounds our own figure in any case


def statement(code: str, /, *, seconds: float = 0.002, **names: object) -> Trial:
    """Return a trial that repeats a statement for about so many seconds, and at least once.

    The names are local variables, and a short statement is written out ten times in the loop, so
    the loop costs every contender the same nanosecond or two.
    """

    def timer(copies: int) -> timeit.Timer:
        setup = "\n".join(f"{name} = names[{name!r}]" for name in names)
        return timeit.Timer("\n".join([code] * copies), setup, globals={"names": names})

    once = timer(1)
    if (fastest := min(once.repeat(3, 1))) * 10 > seconds:
        times = max(1, round(seconds / fastest))
        return lambda: once.timeit(times) / times
    tenfold = timer(10)
    loops = max(1, round(seconds * 10 / min(tenfold.repeat(5, 10))))
    return lambda: tenfold.timeit(loops) / (loops * 10)


def interleave(trials: Mapping[str, Trial], rounds: int) -> dict[str, float]:
    """Return each trial's median. Every round runs them all, and starts with a different one."""
    names = list(trials)
    samples: dict[str, list[float]] = {name: [] for name in names}
    for turn in range(rounds):
        first = turn % len(names)
        for name in names[first:] + names[:first]:
            samples[name].append(trials[name]())
    return {name: statistics.median(values) for name, values in samples.items()}


def compare(trials: Mapping[str, Trial], rounds: int, unit: str = "s") -> Figures:
    """Interleave the trial named OURS with the others."""
    medians = interleave(trials, rounds)
    return Figures(medians.pop(OURS), medians, unit)
