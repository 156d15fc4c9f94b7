"""The steps of the Data page."""
