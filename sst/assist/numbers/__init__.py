"""Numbers in a growing line: their values, and how another language writes them."""
