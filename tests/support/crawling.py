"""Follows every link in the admin, as a curious user would."""

from dataclasses import dataclass, field
from html.parser import HTMLParser
from urllib.parse import parse_qs, urldefrag, urljoin, urlsplit

from django.urls import resolve, reverse


@dataclass
class Form:
    url: str
    posts: bool
    values: dict = field(default_factory=dict)
    # Where each button sends the form, and what it adds.
    buttons: list = field(default_factory=list)


class Page(HTMLParser):
    def __init__(self, url, reply, source=None):
        super().__init__()
        self.url, self.status, self.source = url, reply.status_code, source
        self.links, self.forms, self.words = [], [], ""
        self._select = self._textarea = self._inside = None
        if "text/html" in reply.get("Content-Type", "") and not reply.streaming:
            self.feed(reply.text)

    def __repr__(self):
        return f"{self.url}, linked from {self.source}"

    def handle_starttag(self, tag, attrs):
        given = {name: value or "" for name, value in attrs}
        name, kind, self._inside = given.get("name"), given.get("type"), tag
        if tag in ("a", "iframe"):
            self.links.append(self._address(given.get("href", given.get("src", ""))))
        elif tag == "form":
            self.forms.append(Form(self._address(given.get("action", "")), given.get("method") == "post"))
        elif not self.forms or "disabled" in given:
            return
        elif kind == "submit" or (tag == "button" and not kind and "data-copy" not in given):
            target = self._address(given["formaction"]) if "formaction" in given else self.forms[-1].url
            self.forms[-1].buttons.append((target, {name: given.get("value", "")} if name else {}))
        elif tag == "select":
            self._select = name
        elif tag == "textarea":
            self._textarea = name
        elif tag == "option" and ("selected" in given or self._select not in self.forms[-1].values):
            self.forms[-1].values[self._select] = given["value"]
        elif tag == "input" and name and (kind not in ("radio", "checkbox", "file") or "checked" in given):
            filler = "Typed" if "required" in given or kind == "checkbox" else ""
            self.forms[-1].values[name] = given.get("value") or filler

    def handle_endtag(self, tag):
        self._textarea = None

    def handle_data(self, data):
        if self._textarea:
            self.forms[-1].values[self._textarea] = data.removeprefix("\n")
        if self._inside not in ("style", "script"):
            self.words += data

    def _address(self, link):
        return urldefrag(urljoin(self.url, link)).url


def crawl(client):
    """Every page that the home page leads to. Of those that differ only in a query's values, one."""
    waiting, seen, pages = [(reverse("admin:index"), None)], set(), []
    while waiting:
        url, source = waiting.pop()
        parts = urlsplit(url)
        likeness = (parts.path, frozenset(parse_qs(parts.query, keep_blank_values=True)))
        if likeness in seen or not url.startswith("/admin/") or _is_picture(parts.path):
            continue
        seen.add(likeness)
        reply = client.get(url)
        pages.append(page := Page(url, reply, source))
        onward = [*page.links, reply.get("Location", "")]
        waiting += [(link, url) for link in onward if "o" not in parse_qs(urlsplit(link).query)]
    return pages


def _is_picture(path):
    return resolve(path).url_name == "studies_collection_image"
