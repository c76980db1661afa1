# One cylinder of an engine at a steady speed, and the loads on its bearings.
dimensions: 2
params: {speed: 3000 rpm, throw: 40 mm, length: 140 mm}
run: {end: 4*pi/speed}
modules:
  block: {type: Body}
  crank: {type: RigidBody, m: 5, inertia: 0.02}
  rod: {type: RigidBody, m: 0.6, inertia: 2e-3, s: [throw + length/3, 0]}
  piston: {type: Body, m: 0.4, s: [throw + length, 0]}
  main_bearing: {type: Hinge, b0: block, b1: crank, at: [0, 0], drive: speed*t}
  big_end: {type: Hinge, b0: crank, b1: rod, at: [throw, 0]}
  small_end: {type: Hinge, b0: rod, b1: piston, at: [throw + length, 0]}
  bore: {type: Slider, b0: block, b1: piston, axis: [1, 0]}
  loads:
    type: Tracker
    track: [main_bearing.angle, main_bearing.torque, main: norm(main_bearing.f), big: norm(big_end.f), side: bore.f.y]
