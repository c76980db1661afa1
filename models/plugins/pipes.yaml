# sinew run models/plugins/pipes.yaml --plugin models/plugins/pipes.c
# A tower drains through a ring main to an open end.
run: {end: 600}
modules:
  tank: {type: Equations, states: {level: 25}, der: {level: tower.inflow/4}}
  tower: {type: Junction, head: tank.level}
  ring: {type: Junction, count: 4}
  outlet: {type: Junction, head: 0}
  feed: {type: Pipe, a: tower, b: "ring[0]", loss: 1000}
  main: {type: Pipe, count: 4, a: "ring[i]", b: "ring[(i + 1) % 4]", loss: 4000}
  drain: {type: Pipe, a: "ring[2]", b: outlet, loss: 7000}
  flows: {type: Tracker, track: [tank.level, "main[*].flow"]}
