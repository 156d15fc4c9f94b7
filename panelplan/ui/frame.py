"""What surrounds every page."""

import gc
import threading
import time
from importlib import import_module

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from panelplan.ui.sessions import KEEP_MINUTES, current_tab, tabs

# Inline, because Streamlit would fetch a Material icon from the internet.
_ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32">'
    '<rect width="32" height="32" rx="7" fill="#0072B2"/>'
    '<path d="M7 7v8h6v6h6v4h7" fill="none" stroke="#fff" stroke-width="3"/></svg>'
)
# Two threads that import one package at once can deadlock, so a page waits for the warm-up's.
_importing = threading.Lock()
_FIRST_PAGE_SECONDS = 1.5  # its head start on the compiler


def show(pages: list[st.Page]) -> None:
    # Before the navigation, which would otherwise fetch the page's own icon for the tab.
    st.set_page_config(
        page_title="PanelPlan", page_icon=_ICON, layout="wide", initial_sidebar_state=210
    )
    page = st.navigation(pages)
    _take_up_study()
    history = st.sidebar.container()
    if _sidebar_asks_to_clear():
        _clear_study()
        # Drawing no page makes the browser forget what its widgets held.
        st.success("The study is cleared.")
        st.page_link("pages/data.py", label="Start a new study", icon=":material/upload_file:")
    else:
        with history:
            _history()
        _notices()
        page.run()


def apologise(_: Exception) -> bool:
    """In place of Streamlit's crash page."""
    st.error(
        "**Something went wrong on this page.** Your study is safe: refresh the page and it is "
        "still there. If this followed a change of yours, press Undo in the sidebar. The details "
        "are in the terminal that started PanelPlan."
    )
    return True


def warm_up() -> None:
    """Load the first page while the browser opens, and compile while files are being chosen."""
    threading.Thread(target=_warm_up, daemon=True).start()


def _warm_up() -> None:
    with _importing:
        gc.disable()  # imports make little garbage, and collecting it takes a quarter of their time
        import_module("panelplan.ui.data.reading")
        gc.enable()
    time.sleep(_FIRST_PAGE_SECONDS)
    import_module("panelplan.study.evaluation").warm_up()


def _take_up_study() -> None:
    with _importing:
        from panelplan.ui.workspace import WORKSPACE, workspace

    if (tab := current_tab()) and (run := get_script_run_ctx()):
        tab.session_id = run.session_id
        st.session_state[WORKSPACE] = tabs.claim(tab, workspace(), st.query_params.get("tab"))
        # st.query_params would add a step to the history of every page. The time makes the
        # script run again, since a change of page clears the address.
        script = f"history.replaceState(null, '', '?tab={tab.name}') // {time.monotonic()}"
        st.sidebar.html(f"<script>{script}</script>", unsafe_allow_javascript=True)


def _history() -> None:
    from panelplan.settings import Plan
    from panelplan.ui.saving import save_button
    from panelplan.ui.workspace import workspace

    space = workspace()
    for verb, steps, act in (
        ("Undo", space.undoable, space.undo),
        ("Redo", space.redoable, space.redo),
    ):
        if steps:
            icon, label = f":material/{verb.lower()}:", f"{verb} {steps[-1].what}"
            st.button(label, key=verb.lower(), on_click=act, icon=icon, width="stretch", wrap=True)
    if space.plan != Plan():
        meaning = "Files, choices and results so far, in one file. It holds any data you uploaded."
        save_button("Save the study", key="save", help=meaning, width="stretch")


def _notices() -> None:
    from panelplan.ui.widgets import escaped
    from panelplan.ui.workspace import workspace

    space = workspace()
    with st.container():  # always there, so that the page below keeps its place
        if space.notices:
            st.warning("\n\n".join(map(escaped, space.notices)), icon=":material/history:")
            with st.container(horizontal=True):
                st.button("Undo this change", on_click=space.undo, disabled=not space.undoable)
                st.button("Dismiss", on_click=setattr, args=(space, "notices", ()), type="tertiary")


def _sidebar_asks_to_clear() -> bool:
    st.sidebar.caption(
        "**PanelPlan** is for planning research, not for diagnosing a patient. "
        "Your data stays in the memory of the computer that runs it, until "
        f"{KEEP_MINUTES:g} minutes after you close this tab."
    )
    slot = st.sidebar.empty()
    with slot.popover("Clear the study", icon=":material/delete:", type="tertiary"):
        st.markdown(
            "This forgets the data, choices and results of this tab, and of tabs that you have "
            "closed. To keep the study, save it first."
        )
        asked = st.button("Clear it now")
    if asked:
        slot.empty()
    return asked


def _clear_study() -> None:
    from panelplan.ui.workspace import WORKSPACE, workspace

    workspace().clear()
    for key in set(st.session_state) - {WORKSPACE}:
        del st.session_state[key]
    if (tab := current_tab()) and (run := get_script_run_ctx()):
        tabs.drop_closed(tab)
        run.uploaded_file_mgr.remove_session_files(run.session_id)
    gc.collect()
