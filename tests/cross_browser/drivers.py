"""Chromium, Firefox and WebKit as Debian builds them, behind one set of WebDriver commands.

Playwright drives only its own builds of the last two, and Mozilla's client pins a psutil that the lock
cannot have.
"""

import base64
import json
import os
import signal
import socket
import subprocess
import tempfile
from contextlib import ExitStack
from io import BytesIO
from pathlib import Path

import httpx
from PIL import Image

from tests.support.servers import free_port, program, wait_for

PATIENCE_S = 60
ELEMENT = "element-6066-11e4-a52e-4f735466cecf"
# Marionette's name for each command, and its address over HTTP.
ROUTES = {
    "Navigate": "POST url",
    "Refresh": "POST refresh",
    "ExecuteScript": "POST execute/sync",
    "ElementClick": "POST element/{id}/click",
    "PerformActions": "POST actions",
    "SetWindowRect": "POST window/rect",
    "TakeScreenshot": "GET screenshot",
}


class Browser:
    """Runs with a new profile for as long as its `with` block. Clicks and keys are trusted events."""

    def __init__(self, storage=True):
        self.storage = storage
        self.port = free_port()

    def __enter__(self):
        with ExitStack() as self.stack:
            self.home = Path(
                self.stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
            )
            # The proxy for everything but this machine. Nothing listens on it, so nothing gets out.
            dead_end = self.stack.enter_context(socket.socket())
            dead_end.bind(("127.0.0.1", 0))
            self.start(proxy_port=dead_end.getsockname()[1])
            self.stack = self.stack.pop_all()
        return self

    def __exit__(self, *_):
        self.stack.close()

    def spawn(self, name, *arguments, **environment):
        """Starts a program, and waits until it listens on our port."""
        environment |= {"PATH": os.environ["PATH"], "HOME": self.home, "TMPDIR": self.home, "LANG": "C.UTF-8"}
        process = subprocess.Popen([program(name), *arguments], env=environment, start_new_session=True)
        self.stack.callback(process.wait)
        self.stack.callback(os.killpg, process.pid, signal.SIGTERM)

        def listening():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", self.port)) == 0

        wait_for(listening, PATIENCE_S)

    def write(self, name, text):
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        (self.home / name).write_text(text)

    def open(self, url):
        self.command("Navigate", url=url)

    def reload(self):
        self.command("Refresh")

    def evaluate(self, function, *arguments):
        return self.command("ExecuteScript", script=f"return ({function})(...arguments)", args=arguments)

    def click(self, element):
        self.command("ElementClick", id=element[ELEMENT])

    def type(self, keys):
        strokes = [{"type": stroke, "value": key} for key in keys for stroke in ("keyDown", "keyUp")]
        self.command("PerformActions", actions=[{"type": "key", "id": "keyboard", "actions": strokes}])

    def resize(self, width, height):
        """Sets the size of the page, in CSS pixels."""
        frame = self.evaluate("() => [outerWidth - innerWidth, outerHeight - innerHeight]")
        self.command("SetWindowRect", width=width + frame[0], height=height + frame[1])

    def screenshot(self):
        return Image.open(BytesIO(base64.b64decode(self.command("TakeScreenshot", full=False)))).convert(
            "RGB"
        )


class OverHttp(Browser):
    def connect(self, capabilities):
        address = f"http://127.0.0.1:{self.port}"
        self.http = self.stack.enter_context(
            httpx.Client(base_url=address, timeout=PATIENCE_S, trust_env=False)
        )
        session = self.request("POST", "/session", {"capabilities": {"alwaysMatch": capabilities}})
        self.session = f"/session/{session['sessionId']}"

    def command(self, name, **parameters):
        method, path = ROUTES[name].format(**parameters).split()
        return self.request(method, f"{self.session}/{path}", parameters)

    def request(self, method, path, body):
        reply = self.http.request(method, path, json=body if method == "POST" else None)
        assert reply.is_success, reply.json()["value"]
        return reply.json()["value"]


class Chromium(OverHttp):
    def start(self, proxy_port):
        self.spawn("chromedriver", f"--port={self.port}")
        arguments = ["--headless", "--disable-component-update", f"--proxy-server=127.0.0.1:{proxy_port}"]
        if os.geteuid() == 0:
            arguments.append("--no-sandbox")
        # "Don't allow sites to save data on your device".
        preferences = {} if self.storage else {"profile.default_content_setting_values.cookies": 2}
        self.connect({"goog:chromeOptions": {"args": arguments, "prefs": preferences}})

    def resize(self, width, height):
        # Its window cannot be as narrow as a phone.
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        command = {"cmd": "Emulation.setDeviceMetricsOverride", "params": metrics}
        self.request("POST", f"{self.session}/goog/cdp/execute", command)


class WebKit(OverHttp):
    def start(self, proxy_port):
        # The toolbar would keep the window wider than a phone.
        self.write(".config/gtk-3.0/gtk.css", "* { min-width: 0; margin: 0; padding: 0; font-size: 1px; }")
        # GTK's overlay scrollbars, unlike a phone's, take clicks from what lies under them.
        self.write(".config/gtk-3.0/settings.ini", "[Settings]\ngtk-overlay-scrolling = false")
        screen = ["-a", "-s", "-screen 0 1600x1200x24"]
        self.spawn("xvfb-run", *screen, program("WebKitWebDriver"), f"--port={self.port}")
        (binary,) = Path("/usr/lib").glob("*/webkit2gtk-4.1/MiniBrowser")
        arguments = ["--automation", f"--proxy=http://127.0.0.1:{proxy_port}", "--ignore-host=localhost"]
        if not self.storage:
            arguments += ["--cookies-policy=never", "--enable-html5-local-storage=false"]
        self.connect({"webkitgtk:browserOptions": {"binary": str(binary), "args": arguments}})


class Firefox(Browser):
    # Marionette itself turns off updates, telemetry and the like, but only once it has started.
    QUIET = {
        "app.normandy.enabled": False,
        "app.update.disabledForTesting": True,
        "browser.newtabpage.enabled": False,
        "browser.region.network.url": "",
        "datareporting.healthreport.uploadEnabled": False,
        "datareporting.policy.dataSubmissionEnabled": False,
        "network.captive-portal-service.enabled": False,
        "network.connectivity-service.enabled": False,
        "network.proxy.allow_bypass": False,
        "network.proxy.failover_direct": False,
        "network.trr.mode": 5,
        "services.settings.server": "data:,#remote-settings-dummy/v1",
    }

    def __init__(self, storage=True, display_profile=None):
        super().__init__(storage)
        self.display_profile = display_profile

    def start(self, proxy_port):
        preferences = self.QUIET | {
            "marionette.port": self.port,
            "toolkit.legacyUserProfileCustomizations.stylesheets": True,
            "network.proxy.type": 1,
            **{f"network.proxy.{scheme}": "127.0.0.1" for scheme in ("http", "ssl")},
            **{f"network.proxy.{scheme}_port": proxy_port for scheme in ("http", "ssl")},
        }
        if not self.storage:
            # "Block all cookies".
            preferences["network.cookie.cookieBehavior"] = 2
        if self.display_profile:
            (self.home / "display.icc").write_bytes(self.display_profile)
            preferences["gfx.color_management.display_profile"] = str(self.home / "display.icc")
        lines = [
            f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in preferences.items()
        ]
        self.write("user.js", "".join(lines))
        # Lets the window be as narrow as a phone.
        self.write("chrome/userChrome.css", ":root { min-width: 0 !important; }")
        # Without this variable, Firefox ignores `services.settings.server`.
        arguments = ["--headless", "--marionette", "--no-remote", "--profile", self.home]
        self.spawn("firefox-esr", *arguments, MOZ_REMOTE_SETTINGS_DEVTOOLS="1")
        connection = self.stack.enter_context(socket.create_connection(("127.0.0.1", self.port), PATIENCE_S))
        self.stream = self.stack.enter_context(connection.makefile("rwb"))
        self.receive()
        self.command("NewSession")

    def command(self, name, **parameters):
        message = json.dumps([0, 0, f"WebDriver:{name}", parameters]).encode()
        self.stream.write(b"%d:%b" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self.receive()
        assert not error, error
        return result.get("value")

    def receive(self):
        """A message is its length, a colon and JSON."""
        length = b""
        while (byte := self.stream.read(1)).isdigit():
            length += byte
        return json.loads(self.stream.read(int(length)))
