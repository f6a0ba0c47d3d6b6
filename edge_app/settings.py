"""The station's settings, from `ROSETTE_*` variables and, below them, a TOML file."""

import os
import re
import socket
import sys
from collections.abc import Collection
from contextlib import suppress
from difflib import get_close_matches
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_core import from_json
from pydantic_settings import BaseSettings, NoDecode, PydanticBaseSettingsSource, SettingsConfigDict
from tzlocal import get_localzone_name

from edge_app.cron import Schedule, find_zone
from edge_app.errors import InputError, RosetteError

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

SYSTEM_FILE = Path("/etc/rosette/rosette.toml")
SYSTEM_DATA_DIR = Path("/var/lib/rosette")
MEDIA = Path("/media")
STICK_LABEL = "ROSETTE"
MAIN_CAMERA = "main"
CAMERA_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,39}")
MAX_CAMERAS = 16
MAX_NOTIFY_URLS = 20
_PATHS = (
    "data_dir",
    "depth_correction",
    "model",
    "sections_model",
    "backup_dir",
    "tls_certificate",
    "tls_key",
    "mqtt_ca_certificate",
    "mqtt_certificate",
    "mqtt_key",
)
# No message repeats their values. A secret that is put in the wrong place lands in the last two.
_UNSHOWN = ("mqtt_password", "notify_urls", "mqtt_url", "cameras")


class SettingsError(RosetteError):
    """The settings file cannot be read, or a setting has a value that cannot be used."""


def _system_zone() -> str:
    try:
        return get_localzone_name() or "UTC"
    except (KeyError, ValueError):
        return "UTC"


def _stick_places() -> list[Path]:
    """Where the installer's unit mounts it, and where a desktop does."""
    with suppress(OSError):
        return [MEDIA / STICK_LABEL, *(folder / STICK_LABEL for folder in MEDIA.iterdir())]
    return []


def _cron_line(line: str) -> str:
    try:
        return Schedule(line, ZoneInfo("UTC")).line
    except InputError as error:
        raise ValueError(error) from error


def _topic(topic: str) -> str:
    topic = topic.strip().rstrip("/")
    if not re.fullmatch(r"[^$+#][^+#]{0,199}", topic) or not topic.isprintable():
        raise ValueError("a topic has 1 to 200 characters, no + or #, and no $ at its start")
    return topic


CronLine = Annotated[str, AfterValidator(_cron_line)]
Topic = Annotated[str, AfterValidator(_topic)]


class CameraSettings(BaseModel):
    """A `[cameras.NAME]` table. Without a schedule it has the station's."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, str_strip_whitespace=True)

    serial: str | None = None
    schedule: CronLine | None = None

    @model_validator(mode="before")
    @classmethod
    def _known_names(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        for key in table:
            if _plain(key) in cls.model_fields:
                continue
            hint = _did_you_mean(_plain(key), cls.model_fields)
            if not hint and _plain(key) in Settings.model_fields:
                hint = "; the station's settings go above the first [cameras.NAME]"
            raise ValueError(f"a camera has no setting {key!r}{hint}")
        return {_plain(key): value for key, value in table.items() if value != ""}


class Settings(BaseSettings):
    """docs/settings.md describes each one."""

    model_config = SettingsConfigDict(
        env_prefix="ROSETTE_",
        env_ignore_empty=True,
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        hide_input_in_errors=True,
    )

    data_dir: Path = Path("~/.local/share/rosette")
    station_name: str = Field(default_factory=socket.gethostname, min_length=1, max_length=80)
    timezone: str = Field(default_factory=_system_zone)
    schedule: CronLine = "0 9-16 * * *"

    camera: Literal["realsense", "simulated"] = "realsense"
    camera_serial: str | None = None
    cameras: Annotated[dict[str, CameraSettings], NoDecode] = Field(default_factory=dict)
    camera_timeout_s: float = Field(default=45, gt=0, le=300)
    power_line_hz: int | None = None
    depth_correction: Path | None = None

    model: Path | None = None
    threads: int | None = Field(default=None, ge=1, le=256)

    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=1, le=65535)
    https: bool = True
    tls_certificate: Path | None = None
    tls_key: Path | None = None

    picture_budget_gb: float = Field(default=8, gt=0)
    min_free_gb: float = Field(default=1, ge=0)
    backup_dir: Path | None = None
    backups_kept: int = Field(default=3, ge=1)

    mqtt_url: str | None = None
    mqtt_username: str | None = None
    mqtt_password: SecretStr | None = None
    mqtt_ca_certificate: Path | None = None
    mqtt_certificate: Path | None = None
    mqtt_key: Path | None = None
    mqtt_topic: Topic | None = None
    mqtt_discovery_prefix: Topic = "homeassistant"
    notify_urls: Annotated[tuple[SecretStr, ...], NoDecode] = ()

    sections_enabled: bool = False
    sections_model: Path | None = None

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    @property
    def backup_folder(self) -> Path:
        stick = next(filter(os.path.ismount, _stick_places()), None)
        return self.backup_dir or (stick / "rosette" if stick else self.data_dir / "backups")

    @property
    def serials(self) -> dict[str, str | None]:
        """Of each live camera, by its name."""
        named = {name: camera.serial for name, camera in self.cameras.items()}
        return named or {MAIN_CAMERA: self.camera_serial}

    def schedule_of(self, camera: str) -> Schedule:
        own = self.cameras[camera].schedule if camera in self.cameras else None
        return Schedule(own or self.schedule, self.zone)

    def mqtt_topic_for(self, station_id: str) -> str:
        return self.mqtt_topic or f"rosette/{station_id}"

    @field_validator(*_PATHS)
    @classmethod
    def _absolute(cls, path: Path | None) -> Path | None:
        return path and Path(os.path.expanduser(path)).absolute()  # noqa: PTH111 - never raises

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        try:
            return find_zone(name).key
        except InputError as error:
            raise ValueError(error) from error

    @field_validator("cameras", mode="before")
    @classmethod
    def _camera_tables(cls, given: Any) -> Any:
        tables = from_json(given) if isinstance(given, str) else given
        if not isinstance(tables, dict) or not all(isinstance(t, dict) for t in tables.values()):
            raise ValueError('give each camera a line [cameras.NAME], and under it serial = "..."')
        if len(tables) > MAX_CAMERAS:
            raise ValueError(f"a station can have {MAX_CAMERAS} cameras")
        for name in tables:
            if not CAMERA_NAME.fullmatch(name):
                allowed = "up to 40 letters, digits, dots, dashes and underscores"
                raise ValueError(f"{name!r} cannot name a camera; use {allowed}")
        return tables

    @field_validator("camera", mode="before")
    @classmethod
    def _any_case(cls, kind: object) -> str:
        return str(kind).strip().lower()

    @field_validator("power_line_hz")
    @classmethod
    def _mains(cls, hertz: int | None) -> int | None:
        if hertz not in (None, 50, 60):
            raise ValueError("it should be 50 or 60")
        return hertz

    @field_validator("mqtt_url")
    @classmethod
    def _broker_address(cls, url: str | None) -> str | None:
        if url is None:
            return None
        if "@" in url:
            raise ValueError("give the name and password as mqtt_username and mqtt_password")
        with suppress(ValueError):
            parts = urlsplit(url.strip().rstrip("/"))
            bare = not (parts.path or parts.query or parts.fragment or " " in parts.netloc)
            if parts.scheme in ("mqtt", "mqtts") and parts.hostname and bare and parts.port != 0:
                return parts.geturl()
        raise ValueError("write mqtt://HOST, or mqtts://HOST for TLS, with :PORT if need be")

    @field_validator("notify_urls", mode="before")
    @classmethod
    def _addresses(cls, given: Any) -> list[str]:
        """A list, or a text of them. A space or comma parts two only ahead of a `service://`."""
        if isinstance(given, str) and given.lstrip().startswith("["):
            given = from_json(given)
        texts = given if isinstance(given, list | tuple) else [given]
        start = r"[A-Za-z][A-Za-z0-9]{1,19}://"
        parted = (re.split(rf"[\s,]+(?={start})", str(text).strip()) for text in texts)
        addresses = list(dict.fromkeys(filter(None, chain(*parted))))
        for place, address in enumerate(addresses, 1):
            if not re.match(start, address):
                raise ValueError(f"address {place} should start with its service, as ntfy:// does")
        if len(addresses) > MAX_NOTIFY_URLS:
            raise ValueError(f"it takes {MAX_NOTIFY_URLS} addresses at most")
        return addresses

    @model_validator(mode="after")
    def _whole_mqtt(self) -> "Settings":
        if self.mqtt_key and not self.mqtt_certificate:
            raise ValueError("mqtt_key is set without mqtt_certificate")
        if self.mqtt_password and not self.mqtt_username:
            raise ValueError("mqtt_password is set without mqtt_username")
        in_the_clear = self.mqtt_url and not self.mqtt_url.startswith("mqtts:")
        if in_the_clear and (self.mqtt_ca_certificate or self.mqtt_certificate):
            raise ValueError("certificates are set for MQTT, so mqtt_url must start with mqtts://")
        return self

    @model_validator(mode="after")
    def _whole_tls(self) -> "Settings":
        if self.tls_key and not self.tls_certificate:
            raise ValueError("tls_key is set without tls_certificate")
        return self

    @model_validator(mode="after")
    def _cameras_told_apart(self) -> "Settings":
        if self.cameras and self.camera_serial:
            raise ValueError("camera_serial is for a lone camera; move it to its [cameras.NAME]")
        owners: dict[str, str] = {}
        for name, serial in self.serials.items():
            if serial is None and len(self.cameras) > 1 and self.camera == "realsense":
                raise ValueError(f"camera {name} needs its serial, since there are several")
            if serial and owners.setdefault(serial, name) != name:
                raise ValueError(f"cameras {owners[serial]} and {name} have the same serial")
        return self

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


def settings_file() -> Path | None:
    """The file that ROSETTE_CONFIG names, else the system's on an installed station."""
    if named := os.environ.get("ROSETTE_CONFIG"):
        return Path(named)
    return SYSTEM_FILE if SYSTEM_FILE.parent.is_dir() else None


def load_settings() -> Settings:
    """Raises SettingsError, naming the setting and where it was set."""
    path = settings_file()
    _refuse_misspelt_variables()
    values = _read_file(path) if path else {}
    if path == SYSTEM_FILE:
        values.setdefault("data_dir", SYSTEM_DATA_DIR)
    try:
        return Settings(**values)
    except ValidationError as error:
        raise SettingsError(_describe(error.errors()[0], path)) from error


def _refuse_misspelt_variables() -> None:
    """A near miss would silently leave the default in force. Other names may be a script's own."""
    for variable in os.environ:
        name = variable.removeprefix("ROSETTE_").lower()
        if not variable.startswith("ROSETTE_") or name in Settings.model_fields:
            continue
        if close := get_close_matches(name, Settings.model_fields, n=1, cutoff=0.85):
            meant = f"ROSETTE_{close[0].upper()}"
            raise SettingsError(f"there is no setting {variable}; did you mean {meant}?")


def _read_file(path: Path) -> dict[str, Any]:
    try:
        content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise SettingsError(f"cannot read the settings in {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise SettingsError(f"{path} is not UTF-8 text; save it as UTF-8") from error
    except ValueError as error:
        form = 'write lines as name = "text" or name = 1.5'
        raise SettingsError(f"{path} is not valid TOML: {error}; {form}") from error
    values = {}
    for key, value in content.items():
        name = _plain(key)
        if name not in Settings.model_fields:
            hint = _did_you_mean(name, Settings.model_fields)
            raise SettingsError(f"{path}: there is no setting {key!r}{hint}")
        if value != "":
            is_path = name in _PATHS and isinstance(value, str) and not value.startswith("~")
            values[name] = path.parent / value if is_path else value
    return values


def _plain(key: str) -> str:
    return key.lower().replace("-", "_")


def _did_you_mean(name: str, known: Collection[str]) -> str:
    close = get_close_matches(name, known, n=1)
    return f"; did you mean {close[0]}?" if close else ""


def _describe(problem: Any, path: Path | None) -> str:
    reason = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    if not problem["loc"]:
        return f"bad settings: {reason}"
    name = problem["loc"][0]
    variable = f"ROSETTE_{name.upper()}"
    key = ".".join(map(str, problem["loc"]))
    place = variable if os.environ.get(variable) or not path else f"{key} in {path}"
    unshown = name in _UNSHOWN or isinstance(problem["input"], dict | list)
    given = "" if unshown or repr(problem["input"]) in reason else f", not {problem['input']!r}"
    return f"bad setting {place}: {reason}{given}"
