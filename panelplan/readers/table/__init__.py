"""From bytes to a grid of cells, whatever the table is about."""
