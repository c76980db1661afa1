# Two bars on hinges, let go from high up. Try --set lean=2.001 to see how soon the two runs part.
dimensions: 2
params: {lean: 2}
run: {end: 10}
modules:
  gravity: {type: Gravity}
  wall: {type: Body}
  bar: {type: RigidBody, count: 2, m: 1, inertia: 1/12, s: "(i + 0.5)*[sin(lean), -cos(lean)]", angle: lean - pi/2}
  shoulder: {type: Hinge, b0: wall, b1: "bar[0]", at: [0, 0]}
  elbow: {type: Hinge, b0: "bar[0]", b1: "bar[1]", at: [sin(lean), -cos(lean)]}
  motion:
    type: Tracker
    track: [shoulder.angle, elbow.angle, energy: "sum(bar[*].kinetic + 9.81*bar[*].s.y)"]
