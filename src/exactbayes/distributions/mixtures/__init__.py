"""Laws whose parameter has a law of its own, and the quicker routes to some of them."""
