from functools import partial
from typing import Any

from django.contrib import admin
from django.contrib.auth import admin as stock
from django.contrib.auth.forms import AdminPasswordChangeForm, AdminUserCreationForm, UserChangeForm
from django.contrib.auth.models import Group, User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from cogsite.accounts.changes import obstacles_to_change

# Roles in projects take the place of groups and permissions.
admin.site.unregister([Group, User])


class NewAccountForm(AdminUserCreationForm):
    def set_password_and_save(self, user: User, *args: Any, **kwargs: Any) -> User:
        # Hashing is slow by design, and the stock page would hold the write lock through it.
        user.set_unusable_password()
        transaction.on_commit(partial(super().set_password_and_save, user))
        return user


class AccountForm(UserChangeForm[User]):
    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        # An account that is inactive already strands no project by staying so.
        deactivates = self.instance.is_active and not values["is_active"]
        if obstacles := obstacles_to_change(
            self.instance, active=not deactivates, superuser=values["is_superuser"]
        ):
            raise ValidationError(obstacles)
        return super().clean() or values


class PasswordForm(AdminPasswordChangeForm):
    def clean(self) -> dict[str, Any] | None:
        if self.user.is_superuser and self.cleaned_data.get("usable_password") == "false":
            raise ValidationError({"usable_password": "A superuser needs a password to log in with."})
        return super().clean()


@admin.register(User)
class UserAdmin(stock.UserAdmin):
    add_form = NewAccountForm
    form = AccountForm
    change_password_form = PasswordForm
    fieldsets = [(None, {"fields": ["username", "password", "email", "is_active", "is_superuser"]})]
    list_display = ["username", "email", "is_active", "is_superuser", "last_login"]
    list_filter = ()
    actions = None

    def changelist_view(
        self, request: HttpRequest, extra_context: dict[str, Any] | None = None
    ) -> HttpResponse:
        return super().changelist_view(request, {"title": "Accounts"})

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> tuple[Any, Any, set[str], Any]:
        (user,) = objs
        losses = ["its roles in projects", "its API tokens"]
        return losses, {}, set(), obstacles_to_change(user, active=False, superuser=False)

    def response_change(self, request: HttpRequest, obj: User) -> HttpResponse:
        onward = super().response_change(request, obj)
        # Someone who has just stepped down would be refused the list of accounts.
        return redirect("admin:index") if obj == request.user and not obj.is_superuser else onward
