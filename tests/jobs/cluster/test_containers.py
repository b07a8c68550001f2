"""The container files, read but not run: checked against the real commands, settings and package."""

import json
import os
import re
import shutil
import subprocess
import tomllib
from ipaddress import ip_network
from pathlib import Path

import pytest
import yaml
from typer.main import get_command

from doorstep.cli.app import app
from doorstep.jobs.cluster.broker import Broker
from doorstep.jobs.cluster.queues import QUEUES, choose_queues
from doorstep.settings import load_settings
from doorstep.store.engines import read_postgres_url

ROOT = Path(__file__).parents[3]
FILES = ("compose.yaml", "compose.cluster.yaml")
REQUIRED = re.compile(r"\$\{(\w+):\?[^}]+\}")


def last_stage():
    lines = (ROOT / "Dockerfile").read_text().rpartition("\nFROM ")[2].replace("\\\n", "").splitlines()
    return dict(line.split(" ", 1) for line in lines[1:] if line and not line.startswith("#"))


def compose(name):
    """With every required variable filled in."""
    given = {"DOORSTEP_RAW_URL": "s3://bucket/raw", "DOMAIN": "homes.example"}
    return yaml.safe_load(REQUIRED.sub(lambda found: given.get(found[1], "f00d"), (ROOT / name).read_text()))


def options_of(words):
    """Parsed by the real command line, which refuses what it doesn't know."""
    return get_command(app).commands[words[0]].make_context(words[0], words[1:]).params


def test_the_image_serves_under_an_init_process_and_not_as_root():
    stage = last_stage()
    assert json.loads(stage["ENTRYPOINT"]) == ["tini", "--", "doorstep"]
    assert " tini " in stage["RUN"]
    assert int(stage["USER"]) > 0 and f"--uid {stage['USER']} " in stage["RUN"]
    assert f"DOORSTEP_HOME={stage['VOLUME']}" in stage["ENV"]
    options = options_of(json.loads(stage["CMD"]))
    assert (options["host"], options["port"]) == ("0.0.0.0", int(stage["EXPOSE"]))


def test_the_build_gets_what_the_package_needs_and_nothing_else():
    package = tomllib.loads((ROOT / "pyproject.toml").read_text())
    project, rules = package["project"], (ROOT / ".dockerignore").read_text().splitlines()[1:]
    inputs = [key["file"] for key in package["tool"]["uv"]["cache-keys"]]
    needed = {Path(name).parts[0] for name in [*inputs, project["readme"], *project["license-files"], "src"]}
    assert rules[0] == "*"
    assert {rule[1:] for rule in rules if rule.startswith("!")} == needed
    extras = re.search(r"/source\[(.+)\]", (ROOT / "Dockerfile").read_text())[1].split(",")
    assert "cluster" in extras and set(extras) <= project["optional-dependencies"].keys()


@pytest.mark.parametrize("name", FILES)
def test_all_that_a_service_refers_to_is_declared(name):
    file = compose(name)
    for service in file["services"].values():
        assert {volume.partition(":")[0] for volume in service.get("volumes", [])} <= file["volumes"].keys()
        assert set(service.get("networks", [])) <= file.get("networks", {}).keys()
        assert set(service.get("depends_on", [])) <= file["services"].keys()
        assert "/" not in service.get("image", "")


def test_only_the_tls_proxy_is_open_to_other_machines():
    ports = {
        name: one["ports"]
        for file in FILES
        for name, one in compose(file)["services"].items()
        if "ports" in one
    }
    assert ports == {"doorstep": ["127.0.0.1:8000:8000"], "proxy": ["80:80", "443:443"]}


def test_no_secret_has_a_default():
    text = (ROOT / "compose.cluster.yaml").read_text()
    assert "$" not in REQUIRED.sub("", text)
    secrets = [line for line in text.splitlines() if re.search("PASSWORD|_KEY|requirepass|://.*@", line)]
    assert secrets and all(map(REQUIRED.search, secrets))


def test_the_clusters_settings_are_sound_and_its_workers_cover_every_queue(monkeypatch, folder):
    file = compose("compose.cluster.yaml")
    for name, value in file["services"]["web"]["environment"].items():
        monkeypatch.setenv(name, value or "")
    settings = load_settings(folder)
    Broker(settings)
    assert read_postgres_url(settings.database_url.get_secret_value()).host in file["services"]
    assert settings.alerts.public_url == "https://homes.example"
    assert settings.web.trusted_proxies == (
        ip_network(file["networks"]["front"]["ipam"]["config"][0]["subnet"]),
    )
    commands = [one["command"] for one in file["services"].values() if "build" in one and "command" in one]
    served = [queue for words in commands for queue in choose_queues(options_of(words)["queues"])]
    assert sorted(served) == sorted(QUEUES)


@pytest.mark.parametrize("name", FILES)
def test_compose_passes_doorstep_the_secrets_in_dot_env_and_no_other_service(name, tmp_path):
    command = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]
    if not shutil.which(command[0]) or subprocess.run([*command, "version"], capture_output=True).returncode:
        pytest.skip("Docker Compose is not installed")
    secrets = {
        "DOORSTEP_HOSTING__STRIPE_KEY": "sk_test_1",
        "DOORSTEP_ALERTS__SMTP_URL": "mailtos://user:p%40ss@example.com?from=a@example.com&mode=ssl",
        "AWS_ALLOW_HTTP": "true",
        "AWS_ENDPOINT_URL": "http://store:9000",
    }
    text = (ROOT / name).read_text()
    given = dict.fromkeys(REQUIRED.findall(text), "f00d") | secrets | {"DOORSTEP_HOME": "/elsewhere"}
    (tmp_path / name).write_text(text)
    (tmp_path / ".env").write_text("".join(f"{key}={value}\n" for key, value in given.items()))
    bare = {key: value for key, value in os.environ.items() if key not in given}
    said = subprocess.check_output(
        [*command, "-f", name, "config", "--format", "json"], cwd=tmp_path, env=bare
    )
    for service in json.loads(said)["services"].values():
        passed = service.get("environment", {})
        if "build" in service:
            assert passed.items() >= (secrets | {"DOORSTEP_HOME": "/data"}).items()
        else:
            assert not passed.keys() & secrets.keys()
