"""Files in and out: readers, the choice of columns and labels, and the model file."""
