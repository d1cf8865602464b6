"""From lavaan's syntax to a model's parameters."""
