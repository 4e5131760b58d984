"""Vector calculus inside SymPy, without coordinates. See `atoms` for the representation."""
