"""The parts of a Study: the judged search, then each family of evidence that builds on it."""
