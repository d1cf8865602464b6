"""What a patch adds to a network's features, and the losses built on that."""
