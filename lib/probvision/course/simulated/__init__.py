"""Simulated data, whose true answer is known, for what real data cannot settle."""
