"""What the Team page's buttons have done, kept so that a second click can neither repeat nor hide it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Lock

import streamlit as st

from dashboard.pages.widgets.markdown import escape_markdown
from vvad.errors import WorkbenchError


@dataclass
class Outcomes:
    """What the buttons have done in one browser tab.

    It is a plain object, since Streamlit may abandon a run whenever its own state is used.
    """

    links: dict[str, str] = field(default_factory=dict)
    """Those made here, in order, each with its annotator's name. They cannot be looked up again."""
    actions: int = 0
    """How many were tried. A form with this in its key is emptied by the next."""
    _said: tuple[bool, str] = (True, "")
    _turn: Lock = field(default_factory=Lock)

    def once(self, action: Callable[[], str]) -> Callable[[], None]:
        """Return a button's callback, which does the action unless any has been tried since the button was drawn."""
        drawn = self.actions

        def pressed() -> None:
            with self._turn:
                if self.actions == drawn:
                    try:
                        self._said = True, action()
                    except WorkbenchError as error:
                        self._said = False, str(error)
                    self.actions += 1

        return pressed

    def confirm(
        self, title: str, warning: str, answer: str, action: Callable[[], str], *, disabled: bool = False
    ) -> None:
        """Draw a button that asks first. Its question opens beside the pointer, and closes once it is answered."""
        with st.popover(title, disabled=disabled, key=f"{title}-{self.actions}"):
            st.write(escape_markdown(warning))
            st.button(
                escape_markdown(answer),
                type="primary",
                key=f"{title}-{self.actions}-yes",
                on_click=self.once(action),
                disabled=disabled,
            )

    def wait(self) -> None:
        """Let an action end that an abandoned run began, so that this run draws its result."""
        with self._turn:
            pass

    def forget(self) -> None:
        """Drop the last message."""
        self._said = True, ""

    def show(self) -> None:
        """Show the last message. Call it below the buttons, so that none of them moves under the pointer."""
        succeeded, text = self._said
        if text:
            (st.success if succeeded else st.error)(escape_markdown(text))
