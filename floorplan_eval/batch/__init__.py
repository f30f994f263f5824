"""Plans packed into arrays, brought to one convention, and matched once."""
