"""The markup of the vertical format, which Sketch Engine and Corpus Workbench load."""

import re
from html import escape

# Either could take one for the end of a line or a column.
_BREAKS = re.compile(r"[\x00-\x1f\x7f\x85\u2028\u2029\ud800-\udfff]")


def escaped(text: str) -> str:
    """A line that starts with `<` is markup."""
    return escape(_BREAKS.sub(" ", text).strip() or "_", quote=False)


def start_tag(structure: str, name: str) -> str:
    quoted = escaped(name).replace('"', "&quot;")
    return f'<{structure} id="{quoted}">\n'
