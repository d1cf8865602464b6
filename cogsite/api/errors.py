from typing import Any

from django.core.exceptions import ObjectDoesNotExist
from rest_framework.exceptions import NotFound, ValidationError
from rest_framework.response import Response
from rest_framework.views import exception_handler

from cogsite.errors import InputError


def handle(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, InputError):
        error = ValidationError({"detail": str(error)})
    elif isinstance(error, ObjectDoesNotExist):
        error = NotFound("This was deleted while the request was under way.")
    return exception_handler(error, context)
