"""Write a model in forms that score rows without naivete."""
