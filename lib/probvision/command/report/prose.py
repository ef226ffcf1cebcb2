"""Turn a notebook's Markdown and HTML into parts of a page that needs no other file."""

import mimetypes
import re
from base64 import b64encode
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import nh3
from bs4 import BeautifulSoup, Tag
from markupsafe import Markup, escape
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath

from probvision.course.workspace import working_folder

type Attachments = Mapping[str, Mapping[str, str]]  # For each name, base64 by MIME type.

# Formatting, tables, pictures and folds, with nothing that runs. `input` is a task list's tick.
TAGS = nh3.ALLOWED_TAGS | {"big", "font", "input", "label", "section", "tfoot"}
SANITISER = nh3.Cleaner(
    tags=TAGS,
    attributes=nh3.ALLOWED_ATTRIBUTES
    | {
        "*": {"align", "class", "id", "style", "title"},
        "a": {"href", "name"},
        "details": {"open"},
        "font": {"color", "size"},
        "input": {"checked", "disabled", "type"},
    },
    url_schemes={"attachment", "data", "http", "https", "mailto"},
    link_rel=None,
)
WEB = ("http://", "https://", "mailto:")
# A formula cannot be cut between the two halves of any of these.
TEX_OPENING = re.compile(r"[{(\[]|\\begin\b|\\left\b")
TEX_CLOSING = re.compile(r"[})\]]|\\end\b|\\right\b")
TEX_GAP = r"\\qquad\b"
TEX_RELATION = r"(?<=\s)(?=(?:=|\\(?:propto|approx|ge|le)\b)\s)"
LONE_SYMBOL = len(r"\mathbf{x}_i")  # So little would look lost on a line of its own.
# These act on all that follows them, or on the whole formula.
TEX_FAR_REACHING = re.compile(r"\\(tag|color|over|choose|atop|bf|rm|it|sf|tt|cal|\w+style)\b")


class Prose:
    """Renders the text of one notebook. It embeds pictures, and leaves no link that is dead.

    Parameters
    ----------
    folder : Path
        Where the notebook is, and so where its pictures are sought.
    reports : mapping of str to str, optional
        The page of each notebook's file. A link to any other file becomes plain text.
    trusted : bool
        Whether outputs keep their scripts, and pictures may come from outside both the
        notebook's folder and the course. Markdown never keeps scripts, as in JupyterLab.
    """

    def __init__(
        self, folder: Path, reports: Mapping[str, str] | None = None, *, trusted: bool = True
    ) -> None:
        self.folder = folder
        self.reports = reports or {}
        self.trusted = trusted
        self._markdown = MarkdownWithMath(renderer=_Renderer(escape=False))

    def markdown(self, source: str, attachments: Attachments | None = None) -> Markup:
        """Render Markdown, with Jupyter's rules for mathematics.

        Parameters
        ----------
        source : str
            One cell or output.
        attachments : mapping, optional
            The pictures that were pasted into the cell.

        Returns
        -------
        Markup
            HTML in which every tag is closed.
        """
        html = SANITISER.clean(self._markdown.render(source))
        return self._self_contained(html, attachments or {})

    def html(self, source: str) -> Markup:
        """Render an output that is HTML already, such as a pandas table.

        Parameters
        ----------
        source : str
            The output's HTML.

        Returns
        -------
        Markup
            HTML in which every tag is closed.
        """
        if not self.trusted:
            source = SANITISER.clean(source)
        return self._self_contained(source, {})

    def _self_contained(self, html: str, attachments: Attachments) -> Markup:
        soup = BeautifulSoup(html, "html.parser")
        for picture in soup.select("img[src]"):
            address = str(picture["src"])
            embedded = self._embedded(address, attachments)
            if embedded:
                picture["src"] = embedded
            else:
                # A link, which stays one only if it leads to the web.
                name = picture.get("alt") or unquote(address).rpartition("/")[2]
                note = soup.new_tag("a", href=address)
                note.string = f"[Picture not included: {name}]"
                picture.replace_with(note)
        for link in soup.select("a[href]"):
            self._redirect(link)
        return Markup(soup)

    def _embedded(self, address: str, attachments: Attachments) -> str | None:
        """Return a picture as a `data:` address, if it is in the notebook or on this disk."""
        if address.startswith("data:"):
            return address
        if address.startswith("attachment:"):
            name = address.removeprefix("attachment:")
            versions = attachments.get(name) or attachments.get(unquote(name), {})
            return next((f"data:{kind};base64,{data}" for kind, data in versions.items()), None)
        name = unquote(address.partition("?")[0])
        kind = mimetypes.guess_type(name)[0] or ""
        if address.startswith(WEB) or not kind.startswith("image/"):
            return None
        try:
            file = (self.folder / name).resolve()
            nearby = any(map(file.is_relative_to, (self.folder.resolve(), working_folder())))
            if not (self.trusted or nearby):
                return None
            return f"data:{kind};base64,{b64encode(file.read_bytes()).decode()}"
        except OSError, ValueError:
            return None

    def _redirect(self, link: Tag) -> None:
        """Point a link to a notebook at its report, and undo a link to any other local file."""
        address = str(link["href"])
        if address.startswith(("#", *WEB)):
            return
        file, hash_sign, anchor = address.partition("#")
        report = self.reports.get(Path(unquote(file)).name)
        if report:
            link["href"] = quote(report) + hash_sign + anchor
        else:
            link.unwrap()


class _Renderer(IPythonRenderer):
    """Marks formulas for MathJax, and gives each heading an anchor of its own."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.anchors: Counter[str] = Counter()

    def heading(self, text: str, level: int, **_: Any) -> str:
        anchor = Markup(text).striptags().replace(" ", "-")  # As in JupyterLab, so links agree.
        self.anchors[anchor] += 1
        if self.anchors[anchor] > 1:
            anchor += f"-{self.anchors[anchor]}"
        return f'<h{level} id="{escape(anchor)}">{text}</h{level}>\n'

    def image(self, text: str, url: str, title: str | None = None) -> str:
        # The base class raises an error for a missing attachment.
        return f'<img src="{escape(url)}" alt="{escape(Markup(text).striptags())}">'

    def inline_html(self, html: str) -> str:
        # In "List<int>" or "<your name>", the writer meant text, which the sanitiser would drop.
        tag = re.match(r"</?([\w-]+)", html)
        if tag and tag[1].lower() not in TAGS:
            return self.escape_html(html)
        return html

    def inline_math(self, body: str) -> str:
        return rf'<span class="math">\({self.escape_html(body)}\)</span>'

    def block_math(self, body: str) -> str:
        equations = []
        for equation in _cut(body, TEX_GAP):
            first, *others = _cut(equation, TEX_RELATION, shortest=LONE_SYMBOL + 1)
            sides = [first, *("{}" + side for side in others)]  # The braces keep a sign's spacing.
            tex = "".join(rf"\[{self.escape_html(side)}\]" for side in sides)
            equations.append(f'<span class="equation">{tex}</span>')
        return f'<span class="math display">{"".join(equations)}</span>'

    def latex_environment(self, name: str, body: str) -> str:
        return self.block_math(rf"\begin{{{name}}}{body}\end{{{name}}}")


def _cut(formula: str, pattern: str, shortest: int = 0) -> list[str]:
    """Cut a formula at each match outside all brackets, so that a narrow screen can stack it."""
    if TEX_FAR_REACHING.search(formula):
        return [formula]
    parts = []
    start = 0
    for match in re.finditer(pattern, formula):
        part = formula[start : match.start()]
        is_whole = len(TEX_OPENING.findall(part)) == len(TEX_CLOSING.findall(part))
        if is_whole and len(part.strip()) >= shortest:
            parts.append(part)
            start = match.end()
    return [*parts, formula[start:]]
