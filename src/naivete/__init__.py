"""Fast, accurate naive Bayes for tables, text and images, with exact explanations."""
