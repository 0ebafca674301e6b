"""Plain instructions on a real application, judged by its database."""

import sqlite3
import sys
from contextlib import closing, suppress

import httpx
import pytest

from tests.support import django_admin
from tests.support.services import background, free_port, wait_until


@pytest.fixture
def admin(tmp_path):
    host, database = f"127.0.0.1:{(port := free_port())}", tmp_path / "django.db"

    def answers():
        with suppress(httpx.TransportError):
            return httpx.get(f"http://{host}/admin/login/").is_success

    def groups():
        with closing(sqlite3.connect(database)) as connection:
            return [name for (name,) in connection.execute("SELECT name FROM auth_group")]

    with background([sys.executable, django_admin.__file__, database, str(port)], tmp_path / "django.log"):
        wait_until(answers)
        yield host, groups


@pytest.mark.slow
def test_a_record_is_created_and_its_duplicate_is_not_reported_as_done(surfer, admin):
    host, groups = admin

    def say(instruction):
        return surfer.run(instruction=instruction, allow=[host])

    wrong = say(
        f'Open http://{host}/admin/, type "ana" into Username, type "errada" into Password and click "Log in"'
    )
    assert (wrong.status, "Please enter the correct username" in wrong.report) == ("unverified", True), (
        wrong.report
    )
    assert say(f"Faça login com o usuário ana e a senha {django_admin.PASSWORD}").status == "verified"
    create = f'Abra http://{host}/admin/, clique em Groups, clique em "Add group", digite "Cobrança" no campo Name e clique em Save'
    first, second = say(create), say(create)
    assert (first.status, "was added successfully" in first.report) == ("verified", True), first.report
    assert (second.status, "already exists" in second.report, groups()) == ("unverified", True, ["Cobrança"])
