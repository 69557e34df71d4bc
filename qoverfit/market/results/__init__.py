"""Other backtesters' output, to a table of returns with a column per trial."""
