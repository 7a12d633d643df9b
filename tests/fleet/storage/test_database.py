"""Migrations, on SQLite and on a real PostgreSQL."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text
from support.fleet import Rig, update
from support.services import postgresql

from jumpseat.errors import JumpseatError
from jumpseat.fleet.auth import credentials
from jumpseat.fleet.folder import Fleet
from jumpseat.fleet.storage import tables
from jumpseat.fleet.transport.jobs_api import JobsApi

pytestmark = pytest.mark.slow


def assert_migrations_give_the_tables(fleet):
    with fleet.database.reading() as db:
        context = MigrationContext.configure(db)
        assert context.get_current_revision() == tables.REVISION
        assert compare_metadata(context, tables.metadata) == []


def test_sqlite_is_migrated_and_a_newer_database_is_refused(rig):
    assert_migrations_give_the_tables(rig.fleet)
    with rig.fleet.database.writing() as db:
        db.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(JumpseatError, match="Upgrade Jumpseat"):
        Fleet(rig.fleet.folder)


def test_a_fleet_on_postgresql(tmp_path):
    with postgresql() as url, Rig(tmp_path, database=url) as rig:
        assert_migrations_give_the_tables(rig.fleet)
        car = rig.enroll()
        rig.ship("1")
        update(car)
        rig.ship("2", "bad")
        update(car)
        assert [r["state"] for r in rig.view("overview")["rollouts"]] == ["finished", "halted"]
        assert rig.view("device", "car")["version"] == "1"
        with pytest.raises(JumpseatError, match="cannot change"):
            rig.fleet.configure(database=None)

        with rig.fleet.database.writing() as db:
            names = [f"car{n}" for n in range(24)]
            for name in names:
                credentials.add_device(db, name, "many", None, None)
        number = rig.roll_out("1", groups=["many"], stages=[100])
        second = Fleet(rig.fleet.folder).database  # as another process would have
        rig.callback(second.close)

        def report(name):
            jobs_api = JobsApi(second if int(name[3:]) % 2 else rig.fleet.database)
            jobs_api.handle_job(name, f"rollout-{number}/update", b'{"status": "SUCCEEDED"}')

        with ThreadPoolExecutor(6) as pool:
            list(pool.map(report, names))
        with second.reading() as db:
            assert db.execute(tables.rollouts.select().filter_by(id=number)).one().succeeded == 24
