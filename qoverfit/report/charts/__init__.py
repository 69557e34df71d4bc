"""Each chart of the report, as a function from a study to a matplotlib `Figure`."""
