"""The lettuce paper's blocks, and the networks built from them."""
