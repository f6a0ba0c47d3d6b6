"""The calls into pyrealsense2. Only a camera's own process imports this module."""

import time
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timezone
from itertools import islice
from pathlib import Path
from threading import Thread
from typing import Any, NamedTuple, Protocol

import numpy as np
import pyrealsense2 as rs

from edge_app.camera import usb
from edge_app.camera.live import CameraBusyError, CameraError, CameraHungError, NoCameraError
from edge_app.errors import InputError
from edge_app.records.frame import Frame, Intrinsics

# Several frames' median calms the depth that sun and flickering lamps disturb.
_FRAMES_A_MEDIAN = 5
_COLOUR_PIXELS, _DEPTH_PIXELS = 1920 * 1080, 1280 * 720
_USB_2_PIXELS = 1280 * 720
# At 6 frames a second, a D415's depth is reported to lag behind its colour over moving plants.
_IN_STEP_FPS = 15
_CHANNELS = {
    rs.format.rgb8: [0, 1, 2],
    rs.format.bgr8: [2, 1, 0],
    rs.format.rgba8: [0, 1, 2],
    rs.format.bgra8: [2, 1, 0],
}
_POWER_LINE_CODES = {50: 1, 60: 2}
_PLAYBACK_WAIT_MS = 100
# The SDK projects through all three as OpenCV does. A D400's colour camera names the last.
_BROWN_CONRADY = (
    rs.distortion.brown_conrady,
    rs.distortion.modified_brown_conrady,
    rs.distortion.inverse_brown_conrady,
)

_FrameId = tuple[int, float] | None

# The SDK sometimes crashes when a pipeline that played a recording is destroyed.
_kept_until_exit: list[Any] = []


class Request(Protocol):
    """The parts of `RealSense` that say what to do."""

    serial: str | None
    power_line_hz: int | None
    make_context: Any
    warm_up_frames: int
    frame_wait_s: float


class Mode(NamedTuple):
    width: int
    height: int
    format: Any
    fps: int


def grab(request: Request) -> Iterator[tuple[Frame, str | None]]:
    """Yields before it stops the pipeline, since stopping can hang."""
    try:
        context = (request.make_context or rs.context)()
        device = _find_device(context, request.serial)
        usb_2 = _info(device, rs.camera_info.usb_type_descriptor).startswith("2")
        pipeline = rs.pipeline(context)
        config = _configure(pipeline, device, usb_2)
        _set_power_line(device, request.power_line_hz)
        pipeline.start(config)
        frame = _expose(pipeline, request, device)
    except RuntimeError as error:
        raise _explain(error) from error
    warning = (
        f"the camera fell back to USB 2 and gives {frame.width}x{frame.height} pictures; "
        "use a blue USB 3 port and a shorter or better cable"
    )
    try:
        yield frame, warning if usb_2 else None
    finally:
        pipeline.stop()


def reset(request: Request) -> Iterator[None]:
    try:
        context = (request.make_context or rs.context)()
        _find_device(context, request.serial).hardware_reset()
    except RuntimeError as error:
        raise _explain(error) from error
    yield None


def play(path: Path) -> Iterator[Frame]:
    try:
        config, pipeline = rs.config(), rs.pipeline()
        _kept_until_exit.append(pipeline)
        config.enable_device_from_file(str(path), repeat_playback=False)
        profile = config.resolve(rs.pipeline_wrapper(pipeline))
        streams = {stream.stream_type() for stream in profile.get_streams()}
        if rs.stream.color not in streams:
            raise InputError(f"{path}: the recording has no colour stream")
        align = rs.align(rs.stream.color)
        colours: set[_FrameId] = set()
        for frames in _recorded_framesets(pipeline, config, profile.get_device().as_playback()):
            # The SDK repeats one stream's last frame whenever the other stream delivers.
            if (colour := _frame_ids(frames)[0]) not in colours:
                colours.add(colour)
                aligned = align.process(frames) if rs.stream.depth in streams else frames
                frame = _copy(aligned, profile.get_device())
                taken_at = _wall_time(frames.get_color_frame())
                yield replace(frame, source=f"{path}#{len(colours)}", taken_at=taken_at)
        if not colours:
            raise CameraError("it has no frames")
    except (RuntimeError, CameraError) as error:
        reason = " ".join(str(error).split())
        raise InputError(f"{path}: not a playable RealSense recording ({reason})") from error


def _recorded_framesets(pipeline: Any, config: Any, playback: Any) -> Iterator[Any]:
    # The SDK drops frames if it plays in real time, or before all streams have started.
    playback.set_real_time(False)
    playback.pause()
    pipeline.start(config)
    # `resume` can block for ten seconds unless another thread reads frames meanwhile.
    Thread(target=playback.resume).start()
    while True:
        has_ended = playback.current_status() == rs.playback_status.stopped
        arrived, frames = pipeline.try_wait_for_frames(_PLAYBACK_WAIT_MS)
        if arrived:
            yield frames
        elif has_ended:
            return


def _find_device(context: Any, serial: str | None) -> Any:
    devices, faults, listed = {}, [], context.query_devices()
    for index in range(len(listed)):
        try:
            if _modes(device := listed[index], "depth"):
                devices[_info(device, rs.camera_info.serial_number)] = device
        except RuntimeError as error:
            faults.append(error)
    if faults and (not devices or serial not in (None, *devices)):
        raise faults[0]
    if not devices:
        raise NoCameraError(usb.why_no_camera())
    found = ", ".join(sorted(devices))
    if serial is None and len(devices) > 1:
        advice = "set camera_serial, or give each a [cameras.NAME] in the settings"
        raise NoCameraError(f"several cameras are connected ({found}); {advice}")
    if serial is not None and serial not in devices:
        raise NoCameraError(f"no camera with serial number {serial} is connected, only {found}")
    return devices[serial or found]


def _configure(pipeline: Any, device: Any, usb_2: bool) -> Any:
    """Chooses the largest colour and depth modes that the USB link can carry.

    The choice is checked here, because `start` blocks for long on a mode that cannot be had.
    """
    most_pixels, least_fps = (_USB_2_PIXELS, 0) if usb_2 else (_COLOUR_PIXELS, _IN_STEP_FPS)
    colours = _best_first(_modes(device, "color"), most_pixels, least_fps)
    if not colours:
        raise NoCameraError(usb.NO_COLOUR)
    depths = _best_first(_modes(device, "depth"), _DEPTH_PIXELS, least_fps)
    # Equal rates keep colour and depth in step.
    pairs = [(colour, depth) for colour in colours for depth in depths]
    for colour, depth in sorted(pairs, key=lambda pair: pair[0].fps != pair[1].fps):
        config = rs.config()
        if serial := _info(device, rs.camera_info.serial_number):
            config.enable_device(serial)
        config.enable_stream(rs.stream.color, *colour)
        config.enable_stream(rs.stream.depth, *depth)
        if config.can_resolve(rs.pipeline_wrapper(pipeline)):
            return config
    raise CameraError("the camera offers no mode with both colour and depth")


def _modes(device: Any, stream: str) -> list[Mode]:
    formats = _CHANNELS if stream == "color" else [rs.format.z16]
    return [
        Mode(video.width(), video.height(), profile.format(), profile.fps())
        for sensor in device.query_sensors()
        for profile in sensor.get_stream_profiles()
        if profile.stream_type() == getattr(rs.stream, stream) and profile.format() in formats
        for video in [profile.as_video_stream_profile()]
    ]


def _best_first(modes: list[Mode], most_pixels: int, least_fps: int) -> list[Mode]:
    """Sorts modes by size, and then by the slowest rate from `least_fps` up, to spare the link."""

    def rank(mode: Mode) -> tuple[bool, int, bool, int, bool]:
        pixels, is_rgb = mode.width * mode.height, mode.format == rs.format.rgb8
        return pixels > most_pixels, -pixels, mode.fps < least_fps, mode.fps, not is_rgb

    return sorted(modes, key=rank)


def _set_power_line(device: Any, hertz: int | None) -> None:
    for sensor in device.query_sensors():
        if hertz is not None and sensor.supports(rs.option.power_line_frequency):
            sensor.set_option(rs.option.power_line_frequency, _POWER_LINE_CODES[hertz])


def _expose(pipeline: Any, request: Request, device: Any) -> Frame:
    framesets = _fresh_framesets(pipeline, request.frame_wait_s)
    align = rs.align(rs.stream.color)
    depths = []
    # The first frames are dark or tinted, until exposure and white balance settle.
    for frames in islice(
        framesets, request.warm_up_frames, request.warm_up_frames + _FRAMES_A_MEDIAN
    ):
        frame = _copy(align.process(frames), device)
        depths.append(np.asarray(frame.depth))
    name, serial = _info(device, rs.camera_info.name), _info(device, rs.camera_info.serial_number)
    return replace(frame, depth=median_depth(np.stack(depths)), source=f"{name} {serial}".strip())


def _fresh_framesets(pipeline: Any, wait_s: float) -> Iterator[Any]:
    """Yields the framesets in which both colour and depth are new.

    The SDK repeats one stream's last frame whenever the other stream delivers.
    """
    last: tuple[_FrameId, _FrameId] = None, None
    deadline = time.monotonic() + wait_s
    while True:
        frames = pipeline.wait_for_frames(round(wait_s * 1000))
        ids = _frame_ids(frames)
        if ids[0] != last[0] and ids[1] != last[1]:
            yield frames
            last, deadline = ids, time.monotonic() + wait_s
        elif time.monotonic() > deadline:
            stream = "colour" if ids[0] == last[0] else "depth"
            raise CameraHungError(f"the camera stopped sending {stream} frames")


def _frame_ids(frames: Any) -> tuple[_FrameId, _FrameId]:
    """Returns the number and timestamp of the colour frame, and those of the depth frame."""
    colour, depth = (
        (frame.get_frame_number(), frame.get_timestamp()) if frame else None
        for frame in (frames.get_color_frame(), frames.get_depth_frame())
    )
    return colour, depth


def median_depth(depths: np.ndarray) -> np.ndarray:
    """Returns each pixel's median over the frames that measured it, without averaging two."""
    ordered = np.sort(depths, axis=0)
    holes = (ordered == 0).sum(axis=0, dtype=np.uint8)
    middle = np.minimum((holes + len(depths)) // 2, len(depths) - 1)
    return np.take_along_axis(ordered, middle[np.newaxis], axis=0)[0]


def _copy(frames: Any, device: Any) -> Frame:
    """Copies a frameset into a Frame, since the SDK fails when its few buffers are held."""
    colour, depth = frames.get_color_frame(), frames.get_depth_frame()
    channels = _CHANNELS.get(colour.get_profile().format())
    if channels is None:
        raise CameraError(f"its colour is {colour.get_profile().format()}; record it as RGB8")
    lens = colour.get_profile().as_video_stream_profile().get_intrinsics()
    distorts = lens.model in _BROWN_CONRADY and any(lens.coeffs)
    intrinsics = Intrinsics(
        *(lens.width, lens.height, lens.fx, lens.fy, lens.ppx, lens.ppy),
        distortion=tuple(lens.coeffs) if distorts else (),
        serial=_info(device, rs.camera_info.serial_number),
    )
    pixels = np.ascontiguousarray(np.asarray(colour.get_data())[..., channels])
    if not depth:
        return Frame(pixels, None, intrinsics)
    intrinsics = replace(intrinsics, depth_scale=depth.get_units())
    return Frame(pixels, np.array(depth.get_data()), intrinsics)


def _wall_time(frame: Any) -> datetime | None:
    """Returns when a frame was taken, or None if its stamp counts from the camera's start."""
    seconds = frame.get_timestamp() / 1000
    if frame.get_frame_timestamp_domain() == rs.timestamp_domain.hardware_clock:
        crossing = rs.frame_metadata_value.time_of_arrival
        known = frame.supports_frame_metadata(crossing)
        seconds = frame.get_frame_metadata(crossing) / 1000 if known else 0
    return datetime.fromtimestamp(seconds, timezone.utc) if 1e9 < seconds < 1e10 else None


def _info(device: Any, key: Any) -> str:
    return str(device.get_info(key)) if device.supports(key) else ""


def _explain(error: RuntimeError) -> CameraError:
    said = " ".join(str(error).split())
    lowered = said.lower()
    if any(sign in lowered for sign in ("busy", "already opened", "is streaming")):
        return CameraBusyError(f"another program is using the camera ({said})")
    if any(sign in lowered for sign in ("permission", "access", "set power state")):
        return NoCameraError(f"{usb.NO_RIGHTS} ({said})")
    if any(sign in lowered for sign in ("no device", "disconnected", "no such device")):
        return NoCameraError(f"the camera was disconnected ({said})")
    if "didn't arrive" in lowered:
        return CameraHungError(f"the camera stopped sending frames ({said})")
    return CameraError(f"the camera failed: {said}")
