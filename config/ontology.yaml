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

# Where things are usually kept, the most usual place first. A thing also has the places of its nearest class that has any.
found on:
  small object: [table, shelf, desk, counter, cupboard]
  large object: [floor]
  tableware: [counter, table, sink, cupboard, dishwasher, shelf]
  cup: [table, counter, desk, sink, coffee table, shelf, bedside table]
  glass: [table, counter, sink, coffee table, desk, bedside table]
  bottle: [counter, table, desk, shelf, fridge, bedside table]
  can: [counter, table, desk, shelf, fridge, coffee table]
  jar: [shelf, counter, cupboard, fridge, table]
  carton: [fridge, counter, table, shelf]
  kettle: [counter, stove]
  pan: [stove, counter, sink, cupboard]
  pot: [stove, counter, sink, cupboard]
  sponge: [sink, counter]
  food: [counter, table, fridge, shelf, desk]
  book: [shelf, desk, bedside table, coffee table, table, sofa, bed]
  magazine: [coffee table, table, sofa, shelf]
  paper: [desk, table, shelf]
  pen: [desk, table, counter]
  scissors: [desk, drawer, counter, table]
  phone: [desk, table, bedside table, sofa, coffee table, counter, bed]
  tablet: [sofa, table, desk, coffee table, bed]
  laptop: [desk, table, sofa, bed]
  keyboard: [desk, table]
  mouse: [desk, table]
  charger: [desk, bedside table, counter, table]
  headphones: [desk, table, sofa, bedside table]
  remote control: [coffee table, sofa, table, bed, chair]
  key: [table, counter, shelf, desk, cupboard]
  wallet: [table, desk, bedside table, counter, shelf]
  glasses: [bedside table, desk, table, coffee table, sink, sofa]
  watch: [bedside table, desk, table, sink]
  medicine: [bedside table, counter, cupboard, sink, table]
  toothbrush: [sink, shelf]
  soap: [sink, bathtub, shelf]
  comb: [sink, shelf, bedside table]
  hair drier: [sink, shelf, cupboard]
  towel: [sink, bathtub, washing machine, counter, chair, bed, wall]
  clothes: [bed, chair, wardrobe, washing machine, sofa, floor]
  shoe: [floor, shelf]
  bag: [floor, chair, table, sofa, bed, desk]
  suitcase: [floor, bed, wardrobe]
  umbrella: [floor, wall, table]
  pillow: [bed, sofa, chair]
  blanket: [bed, sofa, chair]
  toy: [floor, bed, sofa, shelf, table]
  tool: [workbench, table, shelf, floor]
  box: [shelf, floor, table, pallet]
  bin: [floor]
  plant: [floor, shelf, table]
  vase: [table, shelf, coffee table]
  clock: [wall, shelf, bedside table]
  picture: [wall, shelf]
  human: [floor, chair, sofa, bed]
  animal: [floor, sofa, bed, chair]

found near:
  cup: [coffee machine, kettle]
  remote control: [television]
  mouse: [keyboard, laptop, monitor]
  keyboard: [monitor]
  charger: [socket, laptop]
  bread: [toaster]
  shoe: [door]
  umbrella: [door]

# The side of a square that looks as large, until a find has measured the thing. The rest are taken to be 0.12.
metres across:
  key: 0.05
  pen: 0.05
  watch: 0.05
  cutlery: 0.06
  toothbrush: 0.05
  medicine: 0.07
  laptop: 0.25
  bag: 0.25
  suitcase: 0.4
  pillow: 0.3
  animal: 0.25
  human: 0.6
  large object: 0.5

# Other words for the same things, such as those of detectors.
same as:
  couch: sofa
  armchair: chair
  stool: chair
  worktop: counter
  countertop: counter
  nightstand: bedside table
  bookcase: shelf
  bookshelf: shelf
  cabinet: cupboard
  refrigerator: fridge
  oven: stove
  tv: television
  remote: remote control
  keys: key
  smartphone: phone
  notebook: book
  newspaper: magazine
  pencil: pen
  spectacles: glasses
  sunglasses: glasses
  purse: wallet
  pill: medicine
  shirt: clothes
  jacket: clothes
  trousers: clothes
  sock: clothes
  hat: clothes
  slipper: shoe
  backpack: bag
  handbag: bag
  cushion: pillow
  doll: toy
  teddy bear: toy
  hammer: tool
  screwdriver: tool
  wrench: tool
  drill: tool
  poster: picture
  person: human
