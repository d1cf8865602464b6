from functools import lru_cache

from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt

# With HTML off, tags stay text and script links are refused. Images would be third-party requests.
_markdown = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")


@lru_cache(maxsize=64)
def render_markdown(text: str) -> SafeString:
    return mark_safe(_markdown.render(text))
