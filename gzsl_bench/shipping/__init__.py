"""A tuned pipeline as a model that labels new rows, gains classes, and is saved."""
