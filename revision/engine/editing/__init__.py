"""How a picture is changed: the edits, the fields that spread them, and the edges that stop them."""
