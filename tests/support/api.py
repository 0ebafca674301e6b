"""The API in this process, on a real socket. It starts no Prefect: a test that runs a flow asks for one."""

import socket
import threading
from contextlib import contextmanager
from dataclasses import dataclass

import httpx
import uvicorn

from data_contracts.base import loads
from lastro.core.settings import Settings, load
from lastro.web.app import create_app, create_service
from lastro.web.service import Service
from tests.support.services import wait_until

TOKEN, LOCAL_KEY, PREFECT_UI = "test-token", "test-local-key", "http://127.0.0.1:1"


@dataclass
class Api:
    url: str
    service: Service
    client: httpx.Client

    def get(self, path, **parameters):
        return self.client.get(path, params=parameters or None)

    def post(self, path, body=None, **options):
        return self.client.post(path, json=body, **options)

    def events(self, path, body):
        """Each server-sent event, as a name and a value."""
        text = self.post(path, body, headers={"Accept": "text/event-stream"}).raise_for_status().text
        blocks = (block.split("\n") for block in text.split("\n\n") if block.startswith("event: "))
        return [(name.removeprefix("event: "), loads(data.removeprefix("data: "))) for name, data in blocks]


@contextmanager
def api_on_loopback():
    service = create_service(load(Settings), token=TOKEN, local_key=LOCAL_KEY, prefect_ui=PREFECT_UI)
    server = uvicorn.Server(
        uvicorn.Config(create_app(service), log_config=None, lifespan="off", access_log=False)
    )
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        service.jobs.resume()
        headers = {"Authorization": f"Bearer {TOKEN}"}
        try:
            with httpx.Client(base_url=url, headers=headers, timeout=120, verify=False) as client:
                wait_until(lambda: server.started)
                yield Api(url, service, client)
        finally:
            service.stop(60)
            server.should_exit = server.force_exit = True
            thread.join()
