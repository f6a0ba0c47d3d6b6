"""The JSON file that describes a folder of networks, for lettuce and for tomatoes alike."""

from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from edge_app.errors import ModelError

AnyManifest = TypeVar("AnyManifest", bound="Manifest")


class Manifest(BaseModel):
    """Fields that a station has no use for, such as the recipe, are kept."""

    model_config = ConfigDict(extra="allow")

    format: int | str
    sha256: str

    @classmethod
    def read(cls: type[AnyManifest], path: Path) -> AnyManifest:
        """Raises ModelError."""
        try:
            return cls.model_validate_json(path.read_bytes())
        except OSError as error:
            raise ModelError(f"cannot read the model file {path}: {error.strerror}") from error
        except ValidationError as error:
            first = error.errors()[0]
            damage = f"is damaged: {' '.join([*map(str, first['loc']), first['msg']])}"
            cause = first["ctx"]["error"] if first["type"] == "value_error" else damage
            raise ModelError(f"the model file {path} {cause}") from error
