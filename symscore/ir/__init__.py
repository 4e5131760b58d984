"""A small graph of array operations: lowered from SymPy, differentiated in θ, and unrolled."""
