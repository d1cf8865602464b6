"""The page on which people make and revoke their own tokens."""

from typing import cast

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import URLPattern, path
from django.views.decorators.http import require_POST

from cogsite.api.models import Token
from cogsite.api.tokens import issue_token
from studies.participation.links import site_url

# A new secret reaches the page that shows it in a cookie, so that the server need not keep it.
SECRET_COOKIE = "new_token"
SECRET_SECONDS = 60

TokenForm = forms.modelform_factory(Token, fields=["name"])


@admin.register(Token)
class TokenAdmin(admin.ModelAdmin[Token]):
    def get_urls(self) -> list[URLPattern]:
        guarded = self.admin_site.admin_view
        return [
            path("", guarded(self.tokens), name="api_token_changelist"),
            path("<int:pk>/revoke/", guarded(require_POST(self.revoke)), name="api_token_revoke"),
        ]

    def tokens(self, request: HttpRequest) -> HttpResponse:
        user = cast(User, request.user)
        form = TokenForm(request.POST if request.method == "POST" else None)
        if form.is_valid():
            made = redirect(request.path)
            made.set_signed_cookie(
                SECRET_COOKIE,
                issue_token(user, form.cleaned_data["name"]),
                salt=str(user.pk),
                max_age=SECRET_SECONDS,
                path=request.path,
                secure=request.is_secure(),
                httponly=True,
                samesite="Strict",
            )
            return made
        context = {
            "title": "API tokens",
            "tokens": user.api_tokens.all(),
            "form": form,
            "secret": request.get_signed_cookie(SECRET_COOKIE, "", str(user.pk), SECRET_SECONDS),
            "site": site_url(request),
        }
        shown = render(request, "admin/api_tokens.html", self.admin_site.each_context(request) | context)
        if context["secret"]:
            shown.delete_cookie(SECRET_COOKIE, request.path)
        return shown

    def revoke(self, request: HttpRequest, pk: int) -> HttpResponse:
        token = get_object_or_404(Token, user=request.user, pk=pk)
        token.delete()
        messages.success(request, f"Revoked “{token}”.")
        return redirect("admin:api_token_changelist")
