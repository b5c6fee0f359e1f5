weighting: count
