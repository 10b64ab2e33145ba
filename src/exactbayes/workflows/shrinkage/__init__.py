"""The steps of `shrink`: read the statistics, digest them, learn a prior from the digest, and apply it to each row."""
