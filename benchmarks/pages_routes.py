"""Every route and method in the URL configuration."""

import re
from collections.abc import Iterator
from typing import Any

from django.contrib import admin
from django.urls import get_resolver

# Django's own admin pages take any method, so their forms are known by name.
STOCK_FORMS = ("_add", "_delete", "login", "password_change", "auth_user_change", "api_token_changelist")


def route_name(pattern: str) -> str:
    """As in /admin/studies/study/<pk>/."""
    plain = re.sub(r"\(\?P(<\w+>)[^)]*\)", r"\1", pattern)
    return "/" + re.sub(r"(?<=<)\w+:|[$^]", "", plain)


def routes(patterns: Any = None, prefix: str = "") -> Iterator[tuple[str, set[str]]]:
    """The methods are empty for a view that does not declare them."""
    for pattern in patterns or get_resolver().url_patterns:
        whole = prefix + str(pattern.pattern)
        if hasattr(pattern, "url_patterns"):
            yield from routes(pattern.url_patterns, whole)
        else:
            yield route_name(whole), _methods(pattern)


def _methods(pattern: Any) -> set[str]:
    if view := getattr(pattern.callback, "cls", None):
        return {
            method.upper() for method in ("get", "post", "put", "patch", "delete") if hasattr(view, method)
        }
    name = pattern.name or ""
    for model, model_admin in admin.site._registry.items():
        own = name.removeprefix(f"{model._meta.app_label}_{model._meta.model_name}_")
        if own != name and (route := getattr(getattr(model_admin, own, None), "route", None)):
            return set(route.methods)
    return {"GET", "POST"} if name.endswith(STOCK_FORMS) else set()
