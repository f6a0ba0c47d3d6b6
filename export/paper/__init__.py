"""The lettuce paper's network in full: a two-stream Mask R-CNN with a phenotype head."""
