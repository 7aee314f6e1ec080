"""Names of people, places and organisations, by spelling and dictionaries. No model runs."""
