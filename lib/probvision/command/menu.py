"""Reports from Jupyter's menu: File, Save and Export Notebook As.

The server imports this module to list its exporters, so the rest is imported lazily.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from nbconvert.exporters import Exporter
from nbformat import NotebookNode

lazy from probvision.command.batch import for_each
lazy from probvision.command.notebooks import execute
lazy from probvision.command.report.hand_in import signed_stem
lazy from probvision.command.report.pages import lone_page
lazy from probvision.command.report.parameters import text_parameters


class ReportExporter(Exporter):
    """The menu's "Report", and `jupyter nbconvert --to report`. pyproject.toml registers it."""

    export_from_notebook = "Report"
    output_mimetype = "text/html"

    def _file_extension_default(self) -> str:
        return ".html"

    def from_notebook_node(  # type: ignore[override]
        self, nb: NotebookNode, resources: Any = None, **options: Any
    ) -> tuple[str, dict[str, Any]]:
        """Run a copy of a notebook from the top, so that its sliders get their pictures.

        Parameters
        ----------
        nb : NotebookNode
            The notebook as it was saved.
        resources : dict, optional
            Its "metadata" gives the notebook's name and folder.
        **options
            Passed to nbconvert.

        Returns
        -------
        str
            A page to be sent alone.
        dict
            The resources.
        """
        notebook, resources = super().from_notebook_node(nb, resources, **options)

        def run(path: Path) -> str:
            execute(notebook, path.name, path.parent, exporting=True)
            return saved_page(notebook, resources)

        (page,) = for_each([_path(resources)], run)  # on a thread without the server's event loop
        return page, resources


def saved_page(notebook: NotebookNode, resources: dict[str, Any]) -> str:
    """Lay out a notebook with the outputs that it has. Under `probvision lab`, this is "HTML".

    Parameters
    ----------
    notebook : NotebookNode
        It is not run.
    resources : dict
        From nbconvert: the notebook's name and folder, and whether to sanitise its HTML.
        A student's name is added to its "output_extension", which ends the download's name.

    Returns
    -------
    str
        A page to be sent alone.
    """
    path = _path(resources)
    signature = signed_stem(notebook, path).removeprefix(path.stem)
    resources["output_extension"] = f"{signature}.html"
    settings = text_parameters(notebook)
    trusted = not resources.get("should_sanitize_html")
    return lone_page(notebook, path, settings, path.parent, trusted=trusted)


def _path(resources: Mapping[str, Any]) -> Path:
    metadata = resources["metadata"]
    return Path(metadata.get("path") or ".", f"{metadata['name']}.ipynb").absolute()
