"""A new store, and a sources file whose updates stay in the queue until they are timed."""

import json
import os
import uuid

import psycopg

TOKEN = "BENCHMARK_TOKEN"  # a run that lacks it posts, and sends nothing


def new_store(folder, postgres=None):
    """Points this process at an empty database, and returns its URL."""
    name = f"b{uuid.uuid4().hex}"
    if postgres:
        with psycopg.connect(f"{postgres}/postgres", autocommit=True) as admin:
            admin.execute(f"CREATE DATABASE {name}")
    url = os.environ["LASTRO_DATABASE_URL"] = (
        f"{postgres}/{name}" if postgres else f"sqlite:///{folder / name}"
    )
    return url


def write_sources(files, url, **destination):
    """One source for each file, named by its stem."""
    sources = [{"id_fonte": f.stem, "tipo_fonte": "arquivo", "endpoint_ou_url": str(f)} for f in files]
    destination |= {"tipo": "api", "url": url, "autenticacao": {"tipo": "bearer", "variavel": TOKEN}}
    path = files[0].with_name("fontes.json")
    path.write_text(json.dumps({"fontes": sources, "destino": destination}))
    return path
