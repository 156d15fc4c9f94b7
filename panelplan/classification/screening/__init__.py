"""Which new samples a model can judge. The others get no call, with the reason."""

from panelplan.classification.screening.fitting import fit_screen, narrow, screen_from_envelope
from panelplan.classification.screening.screen import NO_CALL, Screen, Screened

__all__ = [
    "NO_CALL",
    "Screen",
    "Screened",
    "fit_screen",
    "narrow",
    "screen_from_envelope",
]
