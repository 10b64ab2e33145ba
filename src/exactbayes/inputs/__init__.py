"""Files and data frames to columns; typed statistics and prior expressions to objects."""
