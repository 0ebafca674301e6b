"""From an instruction to a plan, by grammar or by a model. Nothing here can reach a browser."""
