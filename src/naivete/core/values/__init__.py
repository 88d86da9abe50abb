"""What a cell means: one reading for files, frames and single rows."""
