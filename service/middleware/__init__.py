"""What every request passes through: the check of who may ask, the log and the metrics."""
