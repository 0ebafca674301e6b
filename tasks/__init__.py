"""Prefect tasks: a few lines of policy around one plain function each."""

import blocks  # noqa: F401  (it sets Prefect's environment, before Prefect is imported)
