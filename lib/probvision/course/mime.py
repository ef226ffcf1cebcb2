"""The names by which a running notebook and the tools that read its outputs know each other."""

from typing import Any

type Bundle = dict[str, Any]

SUMMARY = "application/vnd.probvision.summary+json"
FRAMES = "application/vnd.probvision.frames+json"
WIDGET = "application/vnd.jupyter.widget-view+json"
PICTURE_SUFFIXES = {"image/png": ".png", "image/jpeg": ".jpg"}

# Output metadata that marks a repeat of a picture's alt text.
DESCRIPTION = "describes_picture"

# Output metadata with the parameters that a form has changed: {name: [old, new]}, each as code.
CHOSEN = "chosen_parameters"

# An environment variable, set in the kernel when its sliders must work without it.
EXPORTING = "PROBVISION_EXPORTING"
