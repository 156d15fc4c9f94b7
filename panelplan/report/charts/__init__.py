"""What each figure shows (`spec` and one module a page), apart from how it is drawn (`screen`)."""
