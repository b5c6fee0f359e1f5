"""The files of a run, and the figures and tables in them."""
