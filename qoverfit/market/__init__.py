"""Files to clean prices, the clock that they keep, and simulated markets."""
