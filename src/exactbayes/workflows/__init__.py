"""A user's question as a model, a prior and a result."""
