"""How the advice at each look turns out when a pilot grows as it was told to."""
