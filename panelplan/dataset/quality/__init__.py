"""The checks for what would spoil a study, or make its accuracy look better than it is."""
