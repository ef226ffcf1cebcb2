"""Show the library's own code in a notebook, so that the text never drifts from what runs."""

import inspect
import textwrap
from typing import Any

from IPython.display import publish_display_data


def show_source(*definitions: Any) -> None:
    """Display the source of functions, methods, properties or classes, highlighted."""
    code = "\n\n".join(textwrap.dedent(inspect.getsource(_code_of(d))) for d in definitions)
    publish_display_data({"text/markdown": f"````python\n{code}````"})


def _code_of(definition: Any) -> Any:
    """Look inside a property or a cached property."""
    return getattr(definition, "fget", getattr(definition, "func", definition))
