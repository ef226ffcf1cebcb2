"""Simulated data, whose true answer is known, for what real data cannot settle."""

# Each name loads on first use, so a notebook waits only for its own.
lazy from probvision.course.simulated import (
    ball,
    finger,
    flight_trials,
    flights,
    plants,
    specimens,
    unlabelled,
)

__all__ = ["ball", "finger", "flight_trials", "flights", "plants", "specimens", "unlabelled"]
