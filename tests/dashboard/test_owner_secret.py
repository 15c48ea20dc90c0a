"""The owner's secret, on a machine that other accounts share."""

import os

import pytest

from dashboard.server.credentials import Credentials
from dashboard.workflows.project import Project

pytestmark = pytest.mark.skipif(os.name != "posix", reason="Windows has no file modes")


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path / "project")
    yield project
    project.store.close()


def test_the_secret_lasts_and_is_made_private_again(project):
    secret, file = Credentials(project).owner_secret, project.root / ".owner-secret"
    file.chmod(0o644)
    assert Credentials(project).owner_secret == secret
    assert file.stat().st_mode & 0o077 == 0


def test_an_empty_file_lets_nobody_in(project):
    (project.root / ".owner-secret").touch()
    assert not Credentials(project).is_owners("")


def test_another_account_that_serves_the_folder_has_a_secret_of_its_own(project, monkeypatch):
    first = Credentials(project).owner_secret
    with monkeypatch.context() as patch:
        patch.setattr(os, "getuid", lambda uid=os.getuid(): uid + 1)  # noqa: B008
        assert not Credentials(project).is_owners(first)
    assert Credentials(project).owner_secret == first
