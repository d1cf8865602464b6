from collections.abc import Iterator
from contextlib import contextmanager

from cogsite.errors import InputError
from revision.engine.recipe import RevisionError


@contextmanager
def as_input_errors() -> Iterator[None]:
    """The engine stands alone, so it has an error of its own for what a researcher can put right."""
    try:
        yield
    except RevisionError as error:
        raise InputError(str(error)) from error
