"""Any number of texts as a series of requests."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from mwe_common.errors import InputError, LimitError, RequestError
from mwe_common.options import TextsOptions, refuse_unknown
from mwe_common.requests import TextsRequest, plain_value, refusing_surrogates, request_of
from mwe_common.results import Result, TextsReply

# Enough to share a call's fixed costs, and little enough for the first results to come soon.
_BATCH_TEXTS, _BATCH_BYTES = 1000, 2**17


class TextBatches:
    """Gathers texts into requests. With no model named, the first that is chosen serves for the rest."""

    def __init__(self, texts: object, options: TextsOptions) -> None:
        if isinstance(texts, str | bytes):
            raise TypeError("expected texts, such as a list of them; one text goes to tag(text=...)")
        refuse_unknown(options, TextsOptions)
        self._request = request_of({**options, "texts": []}, TextsRequest)
        self._texts: list[str] = []
        self._bytes = self._count = 0
        self._fault: Exception | None = None

    @property
    def has_model(self) -> bool:
        """Until it has, each reply must be awaited before the next request is made."""
        return self._request.model is not None

    def of(self, texts: Iterable[str]) -> Iterator[TextsRequest]:
        with self.reading():
            for text in texts:
                yield from self.add(text)
        yield from self.rest()

    @contextmanager
    def reading(self) -> Iterator[None]:
        """A fault of the texts ends them, and waits in `finish` until those before it have their results."""
        try:
            yield
        except Exception as error:
            self._fault = error

    def finish(self) -> None:
        if self._fault:
            raise self._fault

    def add(self, text: str) -> list[TextsRequest]:
        """A request, if this text fills one."""
        name = f"texts[{self._count + len(self._texts)}]"
        if not isinstance(text, str):
            raise TypeError(f"{name} is of the type {type(text).__name__}; expected str")
        with refusing_surrogates(name):
            self._bytes += len(text.encode())
        self._texts.append(plain_value(text))
        return self.rest() if len(self._texts) == _BATCH_TEXTS or self._bytes >= _BATCH_BYTES else []

    def rest(self) -> list[TextsRequest]:
        request = replace(self._request, texts=self._texts, first_index=self._count)
        self._texts, self._bytes, self._count = [], 0, self._count + len(self._texts)
        return [request] if request.texts else []

    def results(self, reply: TextsReply) -> list[Result]:
        if reply.model and not self.has_model:
            self._request = replace(self._request, model=reply.model, chosen=True)
        return [Result(reply.model, each.sentences) for each in reply.results]

    def halves(self, request: TextsRequest, error: InputError) -> Iterator[TextsRequest]:
        """Of a request that was too large or had a bad text. The second has any model the first chose."""
        if not (middle := len(request.texts) // 2) or isinstance(error, RequestError) or error.file:
            if isinstance(error, LimitError) and not error.line:
                error.message = f"texts[{request.first_index}] is too large even alone: {error.message}"
            raise error
        for start, texts in ((0, request.texts[:middle]), (middle, request.texts[middle:])):
            yield replace(self._request, texts=texts, first_index=request.first_index + start)

    def tagged(self, request: TextsRequest, tag: Callable[[TextsRequest], TextsReply]) -> Iterator[Result]:
        try:
            yield from self.results(tag(request))
        except InputError as error:
            for half in self.halves(request, error):
                yield from self.tagged(half, tag)
