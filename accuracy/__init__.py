"""The accuracy sweep: random calls, each made of exactbayes and of an oracle in ball arithmetic."""
