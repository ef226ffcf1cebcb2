"""The work behind a notebook's "Your own data" section, where it is too long for a cell."""
