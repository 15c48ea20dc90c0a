"""A relay in front of a test's server, which withholds the middle of a playback copy and can be cut."""

import math
import re
import socket
from contextlib import suppress
from threading import Thread


class SlowLink:
    def __init__(self, server_port, withheld):
        self._server_port, self._withheld = server_port, withheld
        self._sockets, self._is_cut = [], False
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        Thread(target=self._accept, daemon=True).start()

    def cut(self):
        self._is_cut = True
        while self._sockets:
            with suppress(OSError), self._sockets.pop() as end:
                end.shutdown(socket.SHUT_RDWR)

    def restore(self):
        """Also lifts the limit."""
        self._withheld, self._is_cut = range(0), False

    def _accept(self):
        with suppress(OSError):
            while browser := self._listener.accept()[0]:
                if self._is_cut:
                    browser.close()
                    continue
                server, allowed = socket.create_connection(("127.0.0.1", self._server_port)), [math.inf]
                self._sockets += [browser, server]
                for relay in (self._requests, self._answers):
                    Thread(target=relay, args=(browser, server, allowed), daemon=True).start()

    def _requests(self, browser, server, allowed):
        with suppress(OSError):
            while data := browser.recv(1 << 16):
                if data.startswith(b"GET "):
                    asked = re.search(rb"(?i)range: bytes=(\d+)", data)
                    first = int(asked[1]) if asked else 0
                    limited = b"/playback" in data.partition(b"\r\n")[0] and first < self._withheld.stop
                    allowed[0] = self._withheld.start - first if limited else math.inf
                server.sendall(data)
            server.shutdown(socket.SHUT_RDWR)

    def _answers(self, browser, server, allowed):
        with suppress(OSError):
            while data := server.recv(1 << 16):
                if allowed[0] <= 0:
                    return
                allowed[0] -= len(data)
                browser.sendall(data)
            browser.shutdown(socket.SHUT_RDWR)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.cut()
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
