"""`vTensorStorage`, and how bytes get into it and out of it."""
