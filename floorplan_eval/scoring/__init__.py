"""From pairs of plans to results: read, batch, spread over workers, finish."""
