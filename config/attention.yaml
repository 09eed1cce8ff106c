# The defaults. Copy this file, change it, and pass it as params_file:=FILE. docs/parameters.md describes each line.
/**:
  ros__parameters:
    profile: deep
    weights: ""
    threads: 1
    provider: CPUExecutionProvider
    memory: ""
    budget: 180000
    max_rate: 0.0
    threshold: 0.5
    flicker: 0.0
    ontology: ""
    prior: 0.0
    fixed_frame: ""
    remember_for: 0.0
    gaze_range: 2.0
    autostart: true
    console_host: 127.0.0.1
    console_port: 8420
