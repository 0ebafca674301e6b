"""Prefect flows: the order of the steps, and what happens when one fails."""

import blocks  # noqa: F401  (it sets Prefect's environment, before Prefect is imported)
