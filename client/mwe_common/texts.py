"""Any number of texts as a series of requests."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from mwe_common.errors import LimitError
from mwe_common.options import TextsOptions, refuse_unknown
from mwe_common.requests import TextsRequest, request_of
from mwe_common.results import Result, TextsReply

# Enough to share a call's fixed costs, and little enough for the first results to come soon.
_BATCH_TEXTS, _BATCH_CHARACTERS = 1000, 2**17


class TextBatches:
    """Gathers texts into requests. With no model named, the first that is chosen serves for the rest."""

    def __init__(self, texts: object, options: TextsOptions) -> None:
        if isinstance(texts, str | bytes):
            raise TypeError("expected texts, such as a list of them; one text goes to tag(text=...)")
        refuse_unknown(options, TextsOptions)
        self._request = request_of({**options, "texts": []}, TextsRequest)
        self._texts: list[str] = []
        self._characters = self._count = 0

    @property
    def has_model(self) -> bool:
        """Until it has, each reply must be awaited before the next request is made."""
        return self._request.model is not None

    def of(self, texts: Iterable[str]) -> Iterator[TextsRequest]:
        for text in texts:
            yield from self.add(text)
        yield from self.rest()

    def add(self, text: str) -> list[TextsRequest]:
        """A request, if this text fills one."""
        if not isinstance(text, str):
            raise TypeError(
                f"texts[{self._count + len(self._texts)}] is of the type {type(text).__name__}; expected str"
            )
        self._texts.append(text)
        self._characters += len(text)
        is_full = len(self._texts) == _BATCH_TEXTS or self._characters >= _BATCH_CHARACTERS
        return self.rest() if is_full else []

    def rest(self) -> list[TextsRequest]:
        request = replace(self._request, texts=self._texts, first_index=self._count)
        self._texts, self._characters, self._count = [], 0, self._count + len(self._texts)
        return [request] if request.texts else []

    def results(self, reply: TextsReply) -> list[Result]:
        if reply.model and not self.has_model:
            self._request = replace(self._request, model=reply.model, chosen=True)
        return [Result(reply.model, each.sentences) for each in reply.results]

    def halves(self, request: TextsRequest, error: LimitError) -> Iterator[TextsRequest]:
        """Of a request that was too large as a whole. The second has any model that the first has chosen."""
        middle = len(request.texts) // 2
        if error.line or not middle:
            raise error
        for start, texts in ((0, request.texts[:middle]), (middle, request.texts[middle:])):
            yield replace(self._request, texts=texts, first_index=request.first_index + start)
