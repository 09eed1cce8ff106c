# The starter ontology, for home and road. docs/ontology.md describes the format and how to extend it.
# Every number here is an estimate, not a measurement.

granularity: {contains: 0.95, part of: 0.65, is a: 0.98, includes: 0.93, related: 0.95, similar: 0.6}
decay: 0.98

subjects:
  animal: {probability: 0.45}
  human: {probability: 0.4, is a: animal, contains: [head, hand, foot]}
  man: {probability: 0.2, is a: human}
  woman: {probability: 0.2, is a: human}
  child: {probability: 0.08, is a: human}
  pedestrian: {probability: 0.1, is a: human, related: {pavement: 0.07, crossing: 0.02}}
  dog: {probability: 0.03, is a: animal}
  cat: {probability: 0.03, is a: animal}
  head: {probability: 0.35, contains: face}
  face: {probability: 0.3, contains: [eye, mouth]}
  eye: {probability: 0.28}
  mouth: {probability: 0.28}
  hand: {probability: 0.3, contains: finger, related: {pen: 0.04, leaf: 0.002}}
  finger: {probability: 0.25}
  foot: {probability: 0.2}

actions:
  hand-related action: {probability: 0.3, related: {hand: 0.28, hand-related object: 0.27}}
  catch: {probability: 0.01, is a: hand-related action}
  hold: {probability: 0.2, is a: hand-related action}
  throw: {probability: 0.01, is a: hand-related action}
  write: {probability: 0.04, related: {pen: 0.035, hand: 0.04}}
  mouth-related action: {probability: 0.28, related: {mouth: 0.25}}
  eat: {probability: 0.1, is a: mouth-related action, related: {food: 0.08, plate: 0.04}}
  drink: {probability: 0.12, is a: mouth-related action, related: {drinking vessel: 0.1}}
  foot-related action: {probability: 0.2, related: {foot: 0.18}}
  kick: {probability: 0.03, is a: foot-related action, related: {ball: 0.025}}
  sit: {probability: 0.2, related: {seat: 0.17}}
  drive: {probability: 0.3, related: {vehicle: 0.25, traffic signal: 0.13, pedestrian: 0.08}}

objects:
  small object: {probability: 0.5, properties: {size: small}}
  holdable object: {probability: 0.4, properties: {holdable: true}}
  large object: {probability: 0.6, properties: {size: large, holdable: false}}
  hand-related object:
    probability: 0.3
    all of: [small object, holdable object]
    requires: {size: small, holdable: true}
    includes: toy
    related: {man-made object: 0.27}
  man-made object: {probability: 0.8}

  pen: {is a: [small object, holdable object, man-made object]}
  leaf: {is a: [small object, holdable object]}
  key: {is a: [small object, holdable object, man-made object]}
  book: {is a: [small object, holdable object, man-made object], related: {shelf: 0.02}}
  phone: {is a: [small object, holdable object, man-made object], similar: remote control}
  remote control: {is a: [small object, holdable object, man-made object], related: {sofa: 0.02}}
  toy: {probability: 0.06}
  ball: {probability: 0.03, is a: [toy, small object, holdable object]}
  rocking horse: {probability: 0.002, is a: [toy, large object]}

  tableware: {probability: 0.2, is a: [small object, holdable object, man-made object]}
  cup: {probability: 0.08, is a: tableware, similar: {glass: 0.02}, related: {table: 0.05}}
  mug: {probability: 0.04, is a: cup}
  glass: {is a: tableware}
  plate: {is a: tableware, similar: bowl, related: {table: 0.04}}
  bowl: {is a: tableware}
  cutlery: {is a: tableware, includes: [fork, knife, spoon]}
  fork: {probability: 0.03}
  knife: {probability: 0.03}
  spoon: {probability: 0.03}
  bottle: {is a: [small object, holdable object, man-made object]}
  can: {probability: 0.03, is a: [small object, holdable object, man-made object]}
  drinking vessel: {probability: 0.12, any of: [cup, glass, bottle, can]}
  food: {probability: 0.1, is a: [small object, holdable object], includes: [fruit, bread]}
  fruit: {includes: [apple, banana]}
  apple: {probability: 0.02}
  banana: {probability: 0.02}
  bread: {probability: 0.03}

  furniture: {probability: 0.4, is a: [large object, man-made object], includes: [seat, table, shelf, bed]}
  seat: {probability: 0.2, includes: [chair, sofa]}
  chair: {probability: 0.15, related: {table: 0.08}}
  sofa: {probability: 0.06}
  table: {probability: 0.2}
  shelf: {probability: 0.1}
  bed: {}
  door: {probability: 0.15, is a: [large object, man-made object], contains: door handle}
  door handle: {probability: 0.1}

  vehicle: {probability: 0.3, is a: [large object, man-made object], related: {road: 0.14}}
  car: {probability: 0.25, is a: vehicle, similar: {truck: 0.02}, contains: number plate}
  truck: {is a: vehicle}
  bus: {probability: 0.02, is a: vehicle}
  bicycle: {is a: vehicle, similar: {motorcycle: 0.004}}
  motorcycle: {probability: 0.02, is a: vehicle}
  number plate: {probability: 0.15}
  traffic signal: {probability: 0.15, is a: man-made object, includes: [road sign, traffic light]}
  road sign: {probability: 0.12, includes: [stop sign, handicap sign]}
  stop sign: {probability: 0.02}
  handicap sign: {probability: 0.01}
  traffic light: {}
  fire hydrant: {probability: 0.02, is a: man-made object}
  road: {probability: 0.3, contains: crossing}
  crossing: {}
  pavement: {probability: 0.2}
  sky: {probability: 0.35}
