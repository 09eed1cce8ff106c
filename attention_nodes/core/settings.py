"""Every parameter, declared once. Node parameters, launch arguments and the command's options derive from this."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from typing import Any

from attention_nodes.core.errors import AttentionError

PROFILES = ("deep", "lite", "paper", "open")
DEFAULT_RELEVANCE = 2.0
NODES = ("salience", "biasing", "recognition", "working_memory")
GROUNDING = "grounding"  # a fifth node, in `open` alone
NAMESPACE = "attention"
CAMERA_TOPIC = "/camera/image_raw"
_WITH_FEATURES = ("salience", "biasing", "recognition", GROUNDING)
_ALL = (*NODES, GROUNDING)


def _parameter(
    default: Any,
    nodes: tuple[str, ...],
    description: str,
    limits: tuple[float, float] | None = None,
    live: bool = False,
) -> Any:
    """`live` parameters can be changed while a node runs."""
    return field(default=default, metadata={"nodes": nodes, "description": description, "limits": limits, "live": live})


@dataclass(frozen=True)
class Settings:
    profile: str = _parameter(
        "deep",
        _ALL,
        "deep (two small networks), open (deep, and search by words), lite (no weights) or paper (as published).",
    )
    weights: str = _parameter("", _ALL, "Folder made by `attention prepare`. Empty: the cache, filled by one download.")
    threads: int = _parameter(
        1, _WITH_FEATURES, "Threads for each run of a deep network. Teaching makes up to four at once.", (1, 64)
    )
    provider: str = _parameter(
        "CPUExecutionProvider", _WITH_FEATURES, "ONNX Runtime's execution provider for the networks."
    )
    memory: str = _parameter(
        "", ("biasing",), "Folder that keeps what is taught. Empty: task_attention/NAMESPACE in the ROS home."
    )
    detector: str = _parameter(
        "", NODES, "Your own detector: an ONNX file as Ultralytics exports it, or a topic of its detections."
    )
    detector_labels: str = _parameter(
        "", NODES, "What a detector's topic can report: names with commas between them, or a file of names."
    )
    budget: int = _parameter(
        180_000,
        ("salience",),
        "Work for each round of a stream's search, in pixels put through the features; crops and checks count.",
        (100_000, 20_000_000),
        live=True,
    )
    max_rate: float = _parameter(
        0.0, ("salience",), "Most frames to process each second. 0: no cap.", (0.0, 1000.0), live=True
    )
    threshold: float = _parameter(
        0.5,
        ("recognition", GROUNDING, "salience", "working_memory"),
        "Least score at which a fixation is named, or a detector's box starts a track.",
        (0.0, 1.0),
        live=True,
    )
    flicker: float = _parameter(
        0.0, ("salience",), "How strongly change between frames draws attention. 0: not at all.", (0.0, 10.0), live=True
    )
    ontology: str = _parameter("", ("working_memory",), "YAML file that extends the starter ontology.")
    prior: float = _parameter(
        0.0,
        ("working_memory",),
        "How strongly the places and sizes of earlier finds guide a search. 0: not at all.",
        (0.0, 10.0),
    )
    cameras: str = _parameter(
        "",
        ("salience", "recognition", "working_memory", GROUNDING),
        "Names of the cameras after the first, with commas between them.",
    )
    fixed_frame: str = _parameter(
        "", ("salience",), "TF frame to remember objects in, such as map or odom. Empty: TF is not used."
    )
    mount_frame: str = _parameter(
        "base_link", ("salience",), "TF frame that the head is mounted on. The gaze's limits turn with it."
    )
    stable_frame: str = _parameter(
        "",
        ("biasing", "working_memory"),
        "Fixed frame that is the same after a restart, such as map. Places in it come back. Empty: none is.",
    )
    object_frames: bool = _parameter(
        False, ("working_memory",), "true: publish a TF frame for each remembered object.", live=True
    )
    remember_for: float = _parameter(
        0.0, ("working_memory",), "Seconds after which an unseen object's place is forgotten. 0: never.", (0.0, 1e9)
    )
    record_megabytes: float = _parameter(
        16.0,
        ("salience", GROUNDING, "working_memory"),
        "Most that `open` keeps of what it has seen unasked. 0: no record.",
        (0.0, 256.0),
    )
    gaze_range: float = _parameter(
        2.0, ("working_memory",), "Metres to the gaze target where there is no depth.", (0.01, 1000.0)
    )
    lost_after: float = _parameter(
        10.0, ("salience",), "Seconds for which an object that has gone is looked for, and keeps its id.", (0.0, 3600.0)
    )
    gaze_hold: float = _parameter(
        1.0, ("working_memory",), "Seconds for which the gaze waits where its object has gone.", (0.0, 3600.0)
    )
    gaze_search: bool = _parameter(True, ("working_memory",), "false: the gaze never looks around.")
    gaze_pan_min: float = _parameter(
        -3.1416, ("working_memory",), "The gaze's limit to the right, in radians.", (-3.1416, 3.1416)
    )
    gaze_pan_max: float = _parameter(3.1416, ("working_memory",), "Its limit to the left.", (-3.1416, 3.1416))
    gaze_tilt_min: float = _parameter(-1.5708, ("working_memory",), "Its limit downwards.", (-1.5708, 1.5708))
    gaze_tilt_max: float = _parameter(1.5708, ("working_memory",), "Its limit upwards.", (-1.5708, 1.5708))
    autostart: bool = _parameter(True, _ALL, "Become active at start. false: wait for a lifecycle manager.")
    console_host: str = _parameter(
        "127.0.0.1", ("console",), "Address that the console listens on. Any but loopback needs a token."
    )
    console_port: int = _parameter(8420, ("console",), "The console's port. 0: any free one.", (0, 65535))

    @property
    def knows_words(self) -> bool:
        return self.profile == "open"

    @property
    def camera_prefixes(self) -> list[str]:
        """Of each camera's topics. The first has none, so that adding a camera moves nothing."""
        return ["", *(f"{name.strip()}/" for name in self.cameras.split(",") if name.strip())]

    @property
    def camera_detectors(self) -> list[str]:
        """For each camera: the file, its topic, or nothing. A single one serves all."""
        named = [self.detector] if self.runs_detector else [one.strip() for one in self.detector.split(",")]
        if len(named) not in (1, count := len(self.camera_prefixes)):
            raise AttentionError(f"detector names {len(named)} topics; give one, or one for each of {count} cameras")
        return named * (count // len(named))

    @property
    def runs_detector(self) -> bool:
        """Whether `detector` names a file, and not a topic."""
        return self.detector.lower().endswith(".onnx")

    def __post_init__(self) -> None:
        if self.profile not in PROFILES:
            raise AttentionError(f"there is no profile {self.profile!r}; choose one of {', '.join(PROFILES)}")
        for parameter in fields(self):
            value, limits = getattr(self, parameter.name), parameter.metadata["limits"]
            if limits and not limits[0] <= value <= limits[1]:
                raise AttentionError(f"{parameter.name} is {value}; choose a value from {limits[0]} to {limits[1]}")
        for joint in ("gaze_pan", "gaze_tilt"):
            if getattr(self, f"{joint}_min") > getattr(self, f"{joint}_max"):
                raise AttentionError(f"{joint}_min is above {joint}_max; swap them")
