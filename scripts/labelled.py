"""Our own labelled sentences: one a line, with a cupt code after a slash on each word of an MWE."""

import re
from collections.abc import Iterator
from pathlib import Path

_CODE = re.compile(r"/(\d(?::\w+(?:\.[a-z]+)?)?)")


def labelled_sentences(path: Path) -> Iterator[tuple[str, dict[int, str]]]:
    """Each one's text, and its codes by the offset at which their word ends."""
    for line in path.read_text(encoding="utf-8").splitlines():
        if not line.startswith("#"):
            codes = {len(_CODE.sub("", line[: code.start()])): code[1] for code in _CODE.finditer(line)}
            yield _CODE.sub("", line), codes
