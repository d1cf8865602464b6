"""Has PostgreSQL give up on a machine that vanishes.

Otherwise the locks of that machine's last transaction stay for hours, and the sweeper waits behind them.
"""

from django.db.backends.base.base import BaseDatabaseWrapper

from cogsite.environment.services import KEEPALIVES

# Probes go out only on an idle line. The timeout, in milliseconds, also covers a reply that is lost.
SERVER_SETTINGS = KEEPALIVES | {"user_timeout": 40_000}


def ask_to_be_probed(connection: BaseDatabaseWrapper, **_: object) -> None:
    # Set after connecting, because a connection pooler may refuse these as options.
    if connection.vendor == "postgresql":
        statements = (f"SET tcp_{name} = {value}" for name, value in SERVER_SETTINGS.items())
        connection.connection.execute("; ".join(statements))
