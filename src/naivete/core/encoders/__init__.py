"""From a table's columns to the blocks that forms read."""
