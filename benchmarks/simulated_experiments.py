"""False alarms and detection times in simulated experiments: `python -m benchmarks.simulated_experiments`.

Orders are log-normal, with one in 200 from a Pareto tail that has no variance. 3% of the visitors buy.
"""

from typing import NamedTuple

import numpy as np

from basket.experiments.forecast import Forecast, forecast
from basket.experiments.statistics import MIN_BUYERS, capped, per_visitor

CONVERSION = 0.03


class Simulation(NamedTuple):
    predicted: Forecast
    first_call: np.ndarray
    """For each experiment, the day on which its interval first left out 0; infinity for never."""
    first_naive_call: np.ndarray
    """The same for a fixed-sample interval, which is not made for daily looks."""


def heavy_tailed(rng: np.random.Generator, shape: int | tuple[int, int]) -> np.ndarray:
    money = rng.lognormal(3.7, 0.9, shape)
    is_huge = rng.random(shape) < 0.005
    money[is_huge] *= 5 * (1 + rng.pareto(1.5, is_huge.sum()))
    return money


def simulate(
    experiments: int, days: int, buyers_a_day: int, holdout: float, lift: float, seed: int = 0
) -> Simulation:
    """Half of the `lift` comes from more buyers, and half from larger orders."""
    rng, factor = np.random.default_rng(seed), np.sqrt(1 + lift)
    predicted = forecast(heavy_tailed(rng, 90 * buyers_a_day), 90, holdout, lift or 0.05)
    growth = holdout + (1 - holdout) * factor
    daily = round(buyers_a_day * growth)
    is_control = rng.random((experiments, days * daily)) < holdout / growth
    money = heavy_tailed(rng, is_control.shape) * np.where(is_control, 1, factor)
    calls = np.full((2, experiments), np.inf)
    # The visitors who buy nothing, up to each day.
    idle_daily = round(buyers_a_day / CONVERSION - daily)
    idle_share = holdout * (1 - CONVERSION) / (1 - CONVERSION * growth)
    idle_control = rng.binomial(idle_daily, idle_share, (days, experiments)).cumsum(axis=0)
    for day in range(1, days + 1):
        arms = is_control[:, : day * daily]
        buyers = arms.sum(axis=1)
        control = buyers + idle_control[day - 1]
        visitors = day * (daily + idle_daily) - control, control
        with np.errstate(divide="ignore", invalid="ignore"):
            ratio = per_visitor(capped(money[:, : day * daily]), arms, visitors)
            low, high = ratio.interval()
        is_clear = np.array([(low > 0) | (high < 0), ratio.value**2 > 1.96**2 * ratio.variance])
        has_enough = np.minimum(buyers, day * daily - buyers) >= MIN_BUYERS
        calls = np.minimum(calls, np.where(is_clear & has_enough, day, np.inf))
    return Simulation(predicted, *calls)


def main() -> None:
    for lift in (0, 0.05):
        parts = [simulate(25, 30, 2400, 0.5, lift, seed) for seed in range(40)]
        calls, naive = (np.concatenate([part[at] for part in parts]) for at in (1, 2))
        days, sure = np.mean([part.predicted for part in parts], axis=0)
        print(f"1,000 experiments of 30 days and 2,400 buyers a day, with a lift of {lift:.0%}: ", end="")
        if lift:
            print(f"half found by day {np.median(calls):.0f} (predicted {days:.1f}), ", end="")
            print(f"and {np.mean(calls <= sure):.0%} by day {sure:.1f} (predicted 80%)")
        else:
            print(f"{np.isfinite(calls).mean():.1%} called, and {np.isfinite(naive).mean():.1%} by a t-test")


if __name__ == "__main__":
    main()
