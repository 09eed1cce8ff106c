# The defaults. Copy this file, change it, and pass it as params_file:=FILE. docs/parameters.md describes each line.
/**:
  ros__parameters:
    profile: deep
    weights: ""
    threads: 1
    provider: CPUExecutionProvider
    memory: ""
    detector: ""
    detector_labels: ""
    budget: 180000
    max_rate: 0.0
    threshold: 0.5
    flicker: 0.0
    ontology: ""
    prior: 0.0
    cameras: ""
    fixed_frame: ""
    mount_frame: base_link
    stable_frame: ""
    object_frames: false
    remember_for: 0.0
    record_megabytes: 16.0
    gaze_range: 2.0
    lost_after: 10.0
    gaze_hold: 1.0
    gaze_search: true
    gaze_pan_min: -3.1416
    gaze_pan_max: 3.1416
    gaze_tilt_min: -1.5708
    gaze_tilt_max: 1.5708
    autostart: true
    console_host: 127.0.0.1
    console_port: 8420
