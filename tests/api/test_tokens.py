import re

from django.contrib.auth.models import User
from django.urls import reverse

from cogsite.api.models import Token
from cogsite.api.tokens import issue_token

PAGE = "admin:api_token_changelist"


def status_with(client, secret):
    return client.get("/api/v1/projects", headers={"authorization": f"Bearer {secret}"}).status_code


def test_token_is_shown_once_stored_hashed_and_works_until_revoked(admin, client):
    made = admin.post(reverse(PAGE), {"name": "Laptop"}, follow=True)
    (secret,) = re.findall(r"cogsite_[\w-]{43}", made.text)
    assert secret not in admin.get(reverse(PAGE)).text + str(Token.objects.values().get())
    assert (status_with(client, secret), status_with(client, Token.objects.get().digest)) == (200, 401)
    assert "last used" in admin.get(reverse(PAGE)).text
    admin.post(reverse("admin:api_token_revoke", args=[Token.objects.get().pk]))
    assert status_with(client, secret) == 401


def test_tokens_of_others_are_out_of_reach(admin, client):
    secret = issue_token(User.objects.create_user("other"), "Theirs")
    assert "Theirs" not in admin.get(reverse(PAGE)).text
    assert admin.post(reverse("admin:api_token_revoke", args=[Token.objects.get().pk])).status_code == 404
    assert status_with(client, secret) == 200


def test_neither_a_closed_account_nor_a_login_cookie_opens_the_api(admin, researcher, client):
    assert admin.get("/api/v1/projects").status_code == 401
    secret = issue_token(researcher, "Laptop")
    User.objects.update(is_active=False)
    assert status_with(client, secret) == 401
