"""Python 3.11's StrEnum, for 3.10 as well."""

from enum import Enum


class StrEnum(str, Enum):
    def __str__(self) -> str:
        return str(self.value)
