"""The three sources: files, a paginated API that can fail in the middle of a page, and a table."""

import csv
import json

from tests.faults.plan import SOURCE
from tests.faults.world import API, FILES, TABLE
from tests.support.servers import EventsApi, Response, Wire


class Sources:
    def __init__(self, scenario, folder, store):
        self._scenario, self._folder, self._store = scenario, folder, store
        self._api = EventsApi(size=scenario.page_rows, style=scenario.paging)
        self.wave = 0
        self.rows = []  # all that have arrived
        self.held = []  # what a whole read gives now: the table keeps only each event's latest version

    def arrive(self, wave):
        if wave == self.wave:
            return
        self.wave, self.rows = wave, [row for row in self._scenario.rows if row.wave <= wave]
        files, api, table = ([row for row in self.rows if row.source == name] for name in (FILES, API, TABLE))
        table = list({row.reference: row for row in sorted(table, key=lambda row: row.updated_at)}.values())
        self.held = files + api + table
        if self._scenario.growing_file:
            self._write_file("todos", files)
        else:
            self._write_file(f"onda{wave}", [row for row in files if row.wave == wave])
        self._api.rows = [row.cells() for row in api]
        cells = [row.cells() for row in table]
        self._store.write_source(self._folder, list(cells[0]), [list(row.values()) for row in cells])

    def _write_file(self, name, rows):
        cells = [row.cells() for row in rows]
        with (self._folder / f"eventos-{name}.{self._scenario.file_format}").open("w", newline="") as file:
            if self._scenario.file_format == "jsonl":
                file.writelines(f"{json.dumps(row)}\n" for row in cells)
            else:
                writer = csv.DictWriter(file, list(cells[0]))
                writer.writeheader()
                writer.writerows(cells)

    def definitions(self, url, authentication):
        paging = self._scenario.paging if self._scenario.paging in ("cursor", "pagina", "offset") else "link"
        api = {"paginacao": paging, "autenticacao": authentication}
        table = {"endpoint_ou_url": self._store.source_address(self._folder), "sql": "eventos"}
        return [
            {"id_fonte": FILES, "tipo_fonte": "arquivo", "endpoint_ou_url": "eventos-*"},
            {"id_fonte": API, "tipo_fonte": "api", "endpoint_ou_url": f"{url}/eventos", "api": api},
            {"id_fonte": TABLE, "tipo_fonte": "sql", **table},
        ]

    def answer(self, request, run):
        """A fault spares the first page, so that the run has rows in hand when it strikes."""
        page = self._api(request)
        run.pages += 1
        fault = run.fault_among(SOURCE)
        if not fault or run.pages < 2 + int(fault.depth * 2) or (fault in run.fired and not fault.lasting):
            return page
        run.fired.add(fault)
        if fault.kind == "page-5xx":
            return Response({"erro": "falha interna"}, fault.choice(500, 502, 503))
        body = json.dumps(page.body if isinstance(page, Response) else page).encode()
        half = body[: len(body) // 2]
        framing = fault.choice(
            b"Content-Length: %d\r\n\r\n" % len(body),
            b"Transfer-Encoding: chunked\r\n\r\n%x\r\n" % len(body),
            b"Connection: close\r\n\r\n",  # only the JSON shows that this one was cut
        )
        return Wire([b"HTTP/1.1 200 OK\r\n" + framing + half], reset=fault.kind == "page-reset")
