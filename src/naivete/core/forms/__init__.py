"""The forms that a trained model takes, and the loop that adds them up."""
