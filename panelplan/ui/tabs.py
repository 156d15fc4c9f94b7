"""Which tab of which browser has which workspace. It is all in this process's memory."""

import secrets
import threading
import time
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from panelplan.ui.workspace import Workspace


@dataclass(eq=False)
class Tab:
    """One connection from a browser. A refresh closes it and opens another."""

    browser: str
    id: str = field(default_factory=secrets.token_urlsafe)
    name: str = field(default_factory=lambda: secrets.token_hex(3))  # in the address; no secret
    workspace: "Workspace | None" = None
    session_id: str | None = None  # Streamlit's
    is_open: bool = True
    last_seen: float = 0.0

    def take_over(self, earlier: "Tab") -> None:
        self.name, self.workspace, earlier.workspace = earlier.name, earlier.workspace, None


class Tabs:
    """No two tabs hold the same workspace, so none can change what another shows."""

    def __init__(self) -> None:
        self._tabs: dict[str, Tab] = {}
        self._lock = threading.RLock()

    def open(self, browser: str, resumes: Collection[str] = ()) -> Tab:
        """After a lost connection, a page names its session in `resumes` and has its own back."""
        tab = Tab(browser)
        with self._lock:
            for earlier in self._of_browser(tab):
                if earlier.session_id in resumes:
                    tab.session_id = earlier.session_id
                    tab.take_over(earlier)
            self._tabs[tab.id] = tab
        return tab

    def find(self, tab_id: str) -> Tab | None:
        return self._tabs.get(tab_id)

    def close(self, tab: Tab) -> None:
        tab.is_open, tab.last_seen = False, time.monotonic()

    def claim(self, tab: Tab, empty: "Workspace", name: str | None = None) -> "Workspace":
        """The tab's workspace, which is `empty` in a browser that has no other.

        A new tab follows the one of that `name`, which is what a refresh needs; or else its
        browser's last closed tab, or the one last used. Of an open tab it gets a copy.
        """
        with self._lock:
            tab.last_seen = time.monotonic()
            if tab.workspace is None:
                self._inherit(tab, name)
            tab.workspace = tab.workspace or empty
            return tab.workspace

    def drop_closed(self, tab: Tab) -> None:
        """Drop every closed tab of this tab's browser."""
        with self._lock:
            for other in self._of_browser(tab):
                if not other.is_open:
                    self.drop(other)

    def drop(self, tab: Tab) -> None:
        with self._lock:
            self._tabs.pop(tab.id, None)
            if tab.workspace is not None:
                tab.workspace.clear()

    def _inherit(self, tab: Tab, name: str | None) -> None:
        source = max(
            self._of_browser(tab),
            key=lambda other: (other.name == name, not other.is_open, other.last_seen),
            default=tab,
        )
        if source.workspace and source.is_open:
            tab.workspace = source.workspace.copy()
        elif source.workspace:
            tab.take_over(source)

    def _of_browser(self, tab: Tab) -> list[Tab]:
        others = self._tabs.values()
        return [other for other in others if other.browser == tab.browser and other.workspace]
