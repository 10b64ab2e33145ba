"""Summation, quadrature, interpolation and root finding. Knows no statistics."""
