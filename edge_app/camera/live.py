"""What a station asks of a camera, and how a camera can let it down."""

from typing import Protocol

from edge_app.errors import RosetteError
from edge_app.records.frame import Frame


class CameraError(RosetteError):
    """The camera gave no usable frame."""


class NoCameraError(CameraError):
    """It is unplugged, or may not be opened."""


class CameraBusyError(CameraError):
    """Another program has it."""


class CameraHungError(CameraError):
    """Frames stopped, or the SDK stopped answering."""


class FrozenCameraError(CameraError):
    """It repeats a frame that it gave before."""


class Camera(Protocol):
    def grab(self) -> tuple[Frame, str | None]:
        """A fresh frame, and a warning if the camera is not at its best. Raises CameraError."""

    def reset(self) -> None:
        """Tries to bring a failing camera back. Never raises."""
