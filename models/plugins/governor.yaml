# sinew run models/plugins/governor.yaml --plugin models/plugins/governor.c
# Two engines share one routine. The second is asked for more speed than it has.
run: {end: 20}
modules:
  engine: {type: Equations, count: 2, states: {speed: 0}, der: {speed: "2*governor[i].throttle - speed"}}
  governor: {type: Governor, count: 2, error: "1 + 4*i - engine[i].speed", every: 0.1}
  speeds: {type: Tracker, every: 0.1, track: ["engine[*].speed", "governor[*].throttle"]}
