"""Files and APIs become raw tables of text."""
