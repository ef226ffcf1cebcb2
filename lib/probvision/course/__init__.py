"""What a notebook imports besides the methods: data, plots, sliders and exercises."""

# Each name loads on first use, so a notebook waits only for its own.
lazy from probvision.course import datasets, own_data, pickers, plots, simulated
lazy from probvision.course.display import claim, explore, show_source, subplots
lazy from probvision.course.exercises import check, stand_ins

__all__ = [
    "check",
    "claim",
    "datasets",
    "explore",
    "own_data",
    "pickers",
    "plots",
    "show_source",
    "simulated",
    "stand_ins",
    "subplots",
]
