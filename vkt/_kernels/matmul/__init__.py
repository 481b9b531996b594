"""Matrix products, and the contractions that reduce to them."""
