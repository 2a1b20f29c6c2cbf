"""Each way to call a model, on the same sentences. `speed.py` runs each in a process of its own."""

import csv
import json
import pickle
import sys
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from itertools import cycle
from pathlib import Path
from statistics import median
from timeit import repeat

import httpx

import running

Work = Callable[[], object]

_SENTENCES_A_PARAGRAPH, _SENTENCES_A_REQUEST, _REQUESTS_AT_ONCE = 10, 2000, 3
_FILES = {"CoNLL-U": "in.conllu", "text": "in.txt", "records": "in.csv"}


def write_inputs(folder: Path, sentences: running.Sentences, words: int) -> int:
    """Whole sentences in each format, until there are that many words. Returns how many there are."""
    folder.mkdir(parents=True)
    taken, written = [], 0
    for _, rows in cycle(sentences):
        taken.append([row[:10] if len(row) >= 10 else row[:2] + ["_"] * 8 for row in rows])
        if (written := written + len(taken[-1])) >= words:
            break
    running.write(folder / _FILES["CoNLL-U"], [([], rows) for rows in taken], written, 10)
    texts = ["".join(row[1] + " " * ("SpaceAfter=No" not in row[9]) for row in rows) for rows in taken]
    paragraphs = ["".join(some).strip() for some in _in_groups(texts, _SENTENCES_A_PARAGRAPH)]
    (folder / _FILES["text"]).write_text("\n\n".join(paragraphs), encoding="utf-8")
    with (folder / _FILES["records"]).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "body"), *enumerate(paragraphs)])
    requests = (list(map(running.as_json, some)) for some in _in_groups(taken, _SENTENCES_A_REQUEST))
    (folder / "requests").write_bytes(pickle.dumps([json.dumps(each).encode() for each in requests]))
    return written


def _in_groups(items: list, size: int) -> Iterator[list]:
    return (items[first : first + size] for first in range(0, len(items), size))


@cache
def _pipeline(model: str):
    import mwe_models

    return mwe_models.load(model)


def library(form: str, folder: Path, model: str, url: str) -> Work:
    output = folder / f"out{Path(_FILES[form]).suffix if form == 'records' else ''}"
    options = {"text_field": "body"} if form == "records" else {}
    return partial(_pipeline(model).tag_file, folder / _FILES[form], output, **options)


def library_texts(form: str, folder: Path, model: str, url: str) -> Work:
    texts = (folder / _FILES["text"]).read_text(encoding="utf-8").split("\n\n")
    return lambda: deque(_pipeline(model).tag_texts(texts), 0)


def command(form: str, folder: Path, model: str, url: str) -> Work:
    output = (
        ["--text-field", "body", "-o", folder / "out.csv"] if form == "records" else ["-o", folder / "out"]
    )
    arguments = ["tag", folder / _FILES[form], "-m", model, "--server", url, *output]
    return partial(running.measure, [running.BIN / "mwe-client", *arguments])


def rest(form: str, folder: Path, model: str, url: str) -> Work:
    """The bodies are ready beforehand, and the replies are read but not parsed."""
    if form == "JSON":
        route, start = "/v1/tag", b'{"model": "%s", "sentences": ' % model.encode()
        bodies = [start + each + b"}" for each in pickle.loads((folder / "requests").read_bytes())]
    else:
        route, sentences = f"/v1/tag/file?model={model}", (folder / _FILES[form]).read_bytes().split(b"\n\n")
        bodies = [b"\n\n".join(some) + b"\n" for some in _in_groups(sentences[:-1], _SENTENCES_A_REQUEST)]
    client, callers = httpx.Client(base_url=url, timeout=600), ThreadPoolExecutor(_REQUESTS_AT_ONCE)
    return lambda: deque(
        callers.map(lambda body: client.post(route, content=body).raise_for_status().is_success, bodies), 0
    )


def in_spacy(form: str, folder: Path, model: str, url: str) -> Work:
    texts = (folder / _FILES["text"]).read_text(encoding="utf-8").split("\n\n")
    return lambda: deque(_blank_spacy(model).pipe(texts), 0)


@cache
def _blank_spacy(model: str):
    import spacy

    nlp = spacy.blank(_pipeline(model).model.language)
    nlp.add_pipe("mwe_tagger", config={"model": model})
    return nlp


WAYS = {
    **{("Library", form): library for form in _FILES},
    ("Library", "texts to objects"): library_texts,
    **{("Command", form): command for form in _FILES},
    **{("REST", form): rest for form in ("CoNLL-U", "JSON")},
    ("spaCy", "text"): in_spacy,
}


def main(interface: str, form: str, model: str, url: str, *folders: str) -> None:
    """Leaves the seconds in each folder: the median of several turns, but of one for the last and largest."""
    for folder in map(Path, folders):
        work = WAYS[interface, form](form, folder, model, url)
        turns = 1 if folder == Path(folders[-1]) else 3 if interface == "Command" else 11
        (folder / "seconds").write_text(str(median(repeat(work, "gc.enable()", number=1, repeat=turns))))


if __name__ == "__main__":
    main(*sys.argv[1:])
