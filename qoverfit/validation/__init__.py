"""From the block table to evidence and the verdict. Knows no prices, files or plots."""
