"""Saved settings and secrets, editable in the Prefect UI.

Importing this package points Prefect at Lastro's home, whether or not Prefect was imported first.
"""

import sys

from lastro.core import prefect_env

if context := sys.modules.get("prefect.context"):
    prefect_env.configure(has_server=bool(context.get_settings_context().settings.api.url))
    context.refresh_global_settings_context()
else:
    prefect_env.configure(has_server=False)
