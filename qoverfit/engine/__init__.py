"""A rule, a grid and prices to trades and the block table."""
