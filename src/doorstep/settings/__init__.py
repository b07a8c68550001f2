"""Settings, from `DOORSTEP_*` variables and then the installation's doorstep.toml."""

from pathlib import Path

from pydantic import SecretStr, ValidationError
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict, SettingsError

from doorstep.files import read_toml
from doorstep.model import UsageError
from doorstep.settings.sections import (
    AlertSettings,
    CheckSettings,
    CommuteSettings,
    DiscoverySettings,
    GeocoderSettings,
    HostingSettings,
    MatchingSettings,
    NetworkSettings,
    OperationsSettings,
    RecordsSettings,
    ScheduleSettings,
    SourceSettings,
    WebSettings,
)


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="DOORSTEP_",
        env_nested_delimiter="__",
        env_ignore_empty=True,
        extra="forbid",
        frozen=True,
        use_attribute_docstrings=True,
    )

    database_url: SecretStr | None = None
    """A PostgreSQL URL. Without it, the database is a SQLite file in the installation's folder."""
    raw_url: str | None = None
    """An `s3://bucket/prefix` URL or a folder for the raw store. Without it, `raw` in `DOORSTEP_HOME`."""
    broker_url: SecretStr | None = None
    """A `redis://` or `amqp://` URL. With it, `serve` leaves the work to `doorstep worker`."""
    network: NetworkSettings = NetworkSettings()
    schedule: ScheduleSettings = ScheduleSettings()
    checks: CheckSettings = CheckSettings()
    matching: MatchingSettings = MatchingSettings()
    geocoder: GeocoderSettings = GeocoderSettings()
    commute: CommuteSettings = CommuteSettings()
    discovery: DiscoverySettings = DiscoverySettings()
    alerts: AlertSettings = AlertSettings()
    operations: OperationsSettings = OperationsSettings()
    records: RecordsSettings = RecordsSettings()
    web: WebSettings = WebSettings()
    hosting: HostingSettings = HostingSettings()
    sources: dict[str, SourceSettings] = {}

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return env_settings, init_settings


def load_settings(folder: Path) -> Settings:
    path = folder / "doorstep.toml"
    try:
        return Settings(**(read_toml(path) if path.exists() else {}))
    except SettingsError as error:
        raise UsageError(f"The settings in the environment can't be read: {error}") from None
    except ValidationError as error:
        # pydantic's own text quotes the value, which may be a secret.
        first = error.errors()[0]
        name = ".".join(map(str, first["loc"]))
        problem = "there is no such setting" if first["type"] == "extra_forbidden" else first["msg"]
        raise UsageError(f"Setting '{name}' (in {path} or the environment): {problem}") from None
