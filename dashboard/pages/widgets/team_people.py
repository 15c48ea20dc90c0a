"""The Team page's first view: inviting annotators, their links and settings, and how far each is."""

from functools import partial

import pandas as pd
import streamlit as st

from dashboard.pages.widgets.markdown import escape_markdown
from dashboard.pages.widgets.team_outcomes import Outcomes
from dashboard.server import credentials
from dashboard.workflows.project import Project
from db.queries.team import Progress


def show(project: Project, people: list[Progress], outcomes: Outcomes) -> None:
    """Draw the invitation form, the controls for one annotator's access, any new links, and everyone's progress."""
    if project.setting("local_address"):
        st.info(
            "Only this machine can reach the dashboard. To let others in, start it with "
            "`vvad serve --host 0.0.0.0`, or `--public-url` behind a proxy."
        )
    _invite(project, outcomes)
    if not people:
        outcomes.show()
        st.caption("Each annotator labels in a layer of their own, and sees nobody else's labels.")
        return
    _manage(project, people, outcomes)
    outcomes.show()
    for link, name in reversed(list(outcomes.links.items())):
        if credentials.still_works(project, link):
            st.write(
                escape_markdown(
                    f"Send {name} this link. Once you close or reload this tab, it cannot be shown again."
                )
            )
            st.code(link, None, wrap_lines=True)
    _progress(people)


def _invite(project: Project, outcomes: Outcomes) -> None:
    keys = f"invited-{outcomes.actions}", f"invited-with-suggestions-{outcomes.actions}"

    def invite() -> str:
        name, suggestions = (st.session_state[key] for key in keys)
        outcomes.links[credentials.invitation(project, name, blind=not suggestions)] = name.strip()
        return ""

    with st.form("invite", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input("New annotator's name", max_chars=80, width=320, key=keys[0], required=True)
        st.checkbox("May see suggestions", key=keys[1])
        st.form_submit_button(
            "Invite",
            key=f"invite-{outcomes.actions}",
            type="primary",
            icon=":material/person_add:",
            on_click=outcomes.once(invite),
        )


def _manage(project: Project, people: list[Progress], outcomes: Outcomes) -> None:
    by_name = {person.name: person for person in people}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox("Change an annotator's access", by_name, None, width=320, key="managed")
        if name is None:
            return

        def renew() -> str:
            outcomes.links[credentials.renewal(project, name)] = name
            return f"{name} has a new link. Any earlier one no longer works."

        outcomes.confirm(
            "Renew link",
            f"The link that {name} has now stops working. Whoever gets the new one carries on with their labels.",
            f"Make a new link for {name}",
            renew,
        )
        outcomes.confirm(
            "Revoke link",
            f"{name} is locked out at once. Their labels stay, and renewing the link lets them in again.",
            f"Revoke the link of {name}",
            partial(credentials.revoke, project, name),
            disabled=not by_name[name].invited,
        )
        for title, shown in (("Show suggestions", True), ("Hide suggestions", False)):
            action = partial(credentials.show_suggestions, project, name, shown=shown)
            st.button(title, disabled=by_name[name].blind != shown, on_click=outcomes.once(action))


def _progress(people: list[Progress]) -> None:
    rows = (
        {
            "Annotator": person.name,
            "Link": "works" if person.invited else "revoked",
            "Suggestions": "hidden" if person.blind else "shown",
            "Videos": f"all {person.assigned:,}, none assigned"
            if person.offered_all
            else f"{person.assigned:,}",
            "Begun": person.labelled,
            "Done": person.done,
            "Progress": person.done / max(person.assigned, 1),
        }
        for person in people
    )
    bar = st.column_config.ProgressColumn(format="percent", min_value=0, max_value=1, step=0.01)
    st.dataframe(pd.DataFrame(rows), hide_index=True, column_config={"Progress": bar})
