"""The data sets, read where they lie."""
