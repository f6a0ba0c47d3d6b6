"""Faults that a user can put right. Each message is one line that names the cause."""


class RosetteError(Exception):
    """Commands print these as one line, without a traceback."""


class InputError(RosetteError):
    """A picture, recording, data set or option cannot be used as given."""


class DepthUnitError(InputError):
    """The depth gives sizes that cannot be."""

    def __str__(self) -> str:
        return (
            f"{self.args[0]}, so the depth must be in another unit; set depth_scale in the "
            "intrinsics to metres a unit, such as 0.0001 for tenths of a millimetre"
        )


class UnreadableFrameError(RosetteError):
    """Whatever was found in the picture could not be trusted."""


class DarkFrameError(UnreadableFrameError):
    """The picture is too dark to tell an empty bench from a full one."""


class ModelError(RosetteError):
    """A model bundle is missing, damaged or of an unknown format."""


class SettingsError(RosetteError):
    """The settings file cannot be read, or a setting has a value that cannot be used."""
