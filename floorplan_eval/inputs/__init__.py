"""From what the user passes to pairs of a prediction and its truth."""
