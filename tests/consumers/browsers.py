"""Drives headless Chromium and Firefox with real keys and clicks, each by its own protocol."""
import base64
import fcntl
import json
import os
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

from tools import tool

# Each key's Windows code, for Chromium, and its WebDriver character, for Firefox.
KEYS = {"Tab": (9, "\ue004"), "Enter": (13, "\ue006"), "Escape": (27, "\ue00c"),
        "ArrowLeft": (37, "\ue012"), "ArrowUp": (38, "\ue013"), "ArrowRight": (39, "\ue014"),
        "ArrowDown": (40, "\ue015")}


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise AssertionError("the browser did not get there in time")
        time.sleep(0.02)
    return result


class Browser:
    def __init__(self):
        self.directory = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self.profile = Path(self.directory.name)
        self.number = 0

    def launch(self, *command, **options):
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                                        start_new_session=True, **options)

    def close(self):
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self.stream.close()
        self.directory.cleanup()


class Chromium(Browser):
    """By the DevTools protocol, on descriptors 3 and 4."""

    def __init__(self):
        super().__init__()
        ours, theirs = socket.socketpair()
        passed = fcntl.fcntl(theirs, fcntl.F_DUPFD, 10)
        self.launch("bash", "-c", f'exec "$@" 3<&{passed} 4>&{passed}', "bash",
                    tool("chromium", "google-chrome"), "--headless", "--disable-gpu", "--no-first-run",
                    "--disable-background-networking", "--disable-component-update",
                    "--host-resolver-rules=MAP * ~NOTFOUND", "--remote-debugging-pipe",
                    f"--user-data-dir={self.profile}", *["--no-sandbox"] * (os.geteuid() == 0),
                    pass_fds=[passed])
        os.close(passed)
        theirs.close()
        ours.settimeout(60)
        self.stream, self.received, self.session = ours, b"", {}
        target = self.send("Target.createTarget", url="about:blank")
        self.session = self.send("Target.attachToTarget", flatten=True, **target)
        self.send("Emulation.setFocusEmulationEnabled", enabled=True)

    def send(self, method, **parameters):
        self.number += 1
        message = {"id": self.number, "method": method, "params": parameters, **self.session}
        self.stream.sendall(json.dumps(message).encode() + b"\0")
        while True:
            while b"\0" not in self.received:
                more = self.stream.recv(1 << 20)
                assert more, "Chromium has ended"
                self.received += more
            text, self.received = self.received.split(b"\0", 1)
            if (reply := json.loads(text)).get("id") == self.number:
                assert "error" not in reply, reply
                return reply["result"]

    def open(self, url):
        self.send("Page.navigate", url=url)
        wait_for(lambda: self.evaluate("document.readyState === 'complete' && location.href") == url)

    def evaluate(self, expression):
        reply = self.send("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def resize(self, width, height):
        self.send("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1,
                  mobile=False)

    def press(self, *keys):
        for key in keys:
            named = {"windowsVirtualKeyCode": KEYS[key][0]} if key in KEYS else {}
            text = "\r" if key == "Enter" else "" if named else key
            self.send("Input.dispatchKeyEvent", type="keyDown", key=key, text=text, **named)
            self.send("Input.dispatchKeyEvent", type="keyUp", key=key, **named)

    def point(self, x, y, is_down=False):
        self.send("Input.dispatchMouseEvent", type="mouseMoved", x=x, y=y, button="left" if is_down else "none")

    def drag(self, start, end):
        self.point(*start)
        self.send("Input.dispatchMouseEvent", type="mousePressed", x=start[0], y=start[1], button="left",
                  clickCount=1)
        if end != start:
            self.point(*end, is_down=True)
        self.send("Input.dispatchMouseEvent", type="mouseReleased", x=end[0], y=end[1], button="left",
                  clickCount=1)

    def screenshot(self):
        return base64.b64decode(self.send("Page.captureScreenshot")["data"])


class Firefox(Browser):
    """By Marionette, on a port of the loopback interface that Firefox picks."""

    def __init__(self):
        super().__init__()
        settings = {"marionette.port": 0, "network.dns.disabled": True, "network.proxy.type": 0,
                    "fission.autostart": False, "dom.ipc.processPrelaunch.enabled": False}
        (self.profile / "user.js").write_text("".join(
            f'user_pref("{name}", {json.dumps(value)});\n' for name, value in settings.items()))
        self.launch(tool("firefox-esr", "firefox"), "--headless", "--marionette", "--no-remote", "--profile",
                    self.profile, env={**os.environ, "HOME": str(self.profile)})
        port = self.profile / "MarionetteActivePort"
        number = int(wait_for(lambda: port.exists() and port.read_text()))
        with socket.create_connection(("127.0.0.1", number), timeout=60) as connection:
            self.stream = connection.makefile("rwb")
        self.receive()
        self.send("NewSession")

    def receive(self):
        length = b""
        while (byte := self.stream.read(1)) != b":":
            assert byte, "Firefox has ended"
            length += byte
        return json.loads(self.stream.read(int(length)))

    def send(self, command, **parameters):
        self.number += 1
        message = json.dumps([0, self.number, f"WebDriver:{command}", parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self.receive()
        assert not error, error
        return result

    def open(self, url):
        self.send("Navigate", url=url)

    def evaluate(self, expression):
        return self.send("ExecuteScript", script=f"return {expression}", args=[])["value"]

    def resize(self, width, height):
        self.send("SetWindowRect", width=width, height=height)

    def act(self, kind, actions):
        self.send("PerformActions", actions=[{"type": kind, "id": kind, "actions": actions}])

    def press(self, *keys):
        self.act("key", [{"type": step, "value": KEYS[key][1] if key in KEYS else key}
                         for key in keys for step in ("keyDown", "keyUp")])

    @staticmethod
    def move(x, y):
        return {"type": "pointerMove", "x": x, "y": y, "duration": 0}

    def point(self, x, y):
        self.act("pointer", [self.move(x, y)])

    def drag(self, start, end):
        self.act("pointer", [self.move(*start), {"type": "pointerDown", "button": 0},
                             *[self.move(*end)] * (end != start), {"type": "pointerUp", "button": 0}])

    def screenshot(self):
        return base64.b64decode(self.send("TakeScreenshot", full=False, hash=False)["value"])
