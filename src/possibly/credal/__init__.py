"""Sets of probability laws: belief functions, p-boxes, consistency, expectations, combination."""
