"""Runs the stages in order, and holds their results."""
