from dataclasses import dataclass

from mwe_common.errors import LimitError
from mwe_models.pipeline.batching import run_together


def test_a_request_that_fails_inside_the_model_fails_no_other():
    calls = []

    @dataclass(frozen=True)
    class Halve:
        def __call__(self, numbers):
            calls.append(numbers)
            if any(number % 2 for number in numbers):
                raise LimitError("odd")
            return [number // 2 for number in numbers]

    def quarter(number):
        return (yield Halve(), (yield Halve(), number))

    first, error, last = run_together([quarter(8), quarter(6), quarter(4)])
    assert (first, repr(error), last) == (2, "LimitError('odd')", 1)
    assert calls == [[8, 6, 4], [4, 3, 2], [4], [3], [2]]
