"""Read files as people save them."""
