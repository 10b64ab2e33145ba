"""Laws, mixtures and joint laws. A family declares; the base class derives the rest."""
