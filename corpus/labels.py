"""How labels are spelled. Files and requests must agree on it, so that 1, 1.0 and "1" are one label."""

WHOLE_NUMBER = r"^(-?(?:0|[1-9][0-9]*))\.0+$"
"""Matches a label such as 1.0. Its group is the label without the decimals."""
