"""Any file to a table of raw cells, and cells to numbers and times. Nothing here knows prices."""
