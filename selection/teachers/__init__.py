"""The models that label rows. `specs.parse_teacher` turns a name into one, and `table.py` lists the kinds."""
