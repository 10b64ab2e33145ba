"""The H family: its one representation, and the named laws declared on it."""
