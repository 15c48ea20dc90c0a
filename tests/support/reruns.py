"""Knowing when a Streamlit page has answered all that was done to it."""

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from tests.support.running import eventually

# What was done to the page has been sent by the next drawing, since Streamlit gathers it for a moment.
_AT_REST = """async () => {
  await new Promise(done => requestAnimationFrame(() => setTimeout(done, 20)));
  return Boolean(document.querySelector("[data-test-script-state=notRunning]"))
    && !document.querySelector("[data-stale=true], [data-testid=stSkeleton]");
}"""


class Reruns:
    """Listens to a page's connection, because the page looks at rest until the server has begun to answer.

    Make it before the page is loaded.
    """

    def __init__(self, page):
        self._page, self._awaited = page, False
        page.on("websocket", self._listen)

    def wait(self):
        eventually(
            lambda: self._page.evaluate(_AT_REST) and not self._awaited and self._page.evaluate(_AT_REST)
        )

    def _listen(self, socket):
        socket.on("framesent", self._sent)
        socket.on("framereceived", self._received)

    def _sent(self, payload):
        message = BackMsg.FromString(payload)
        # A request for part of the page gets no answer if that part has gone meanwhile, as a dialog may have.
        self._awaited |= message.HasField("rerun_script") and not message.rerun_script.fragment_id

    def _received(self, payload):
        message = ForwardMsg.FromString(payload)
        if message.HasField("script_finished"):
            self._awaited = message.script_finished == ForwardMsg.FINISHED_EARLY_FOR_RERUN
