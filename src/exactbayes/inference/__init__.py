"""Fits: the mixture theorems, the Mellin route, quadrature, and the table of conjugate rules."""
