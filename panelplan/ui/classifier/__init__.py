"""The settings and the results of the Classifier page."""
