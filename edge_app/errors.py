"""Faults that a user can put right. Each message is one line that names the cause."""


class RosetteError(Exception):
    """Commands print these as one line, without a traceback."""


class InputError(RosetteError):
    """A picture, recording, data set or option cannot be used as given."""


class UnreadableFrameError(RosetteError):
    """Whatever was found in the picture could not be trusted."""


class DarkFrameError(UnreadableFrameError):
    """The picture is too dark to tell an empty bench from a full one."""


class ModelError(RosetteError):
    """A model bundle is missing, damaged or of an unknown format."""
