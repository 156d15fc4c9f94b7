"""Which new samples a model can judge. The others get no call, with the reason."""

from panelplan.screening.fitting import fit_screen, narrow
from panelplan.screening.screen import NO_CALL, Screen, Screened

__all__ = [
    "NO_CALL",
    "Screen",
    "Screened",
    "fit_screen",
    "narrow",
]
