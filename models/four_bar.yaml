# Chebyshev's lambda linkage. A motor turns the crank, and the tip of the coupler runs straight for half of each turn.
dimensions: 2
run: {end: 4}
modules:
  gravity: {type: Gravity}
  frame: {type: Body}
  crank: {type: RigidBody, m: 0.1, inertia: 1e-4, s: [-0.05, 0]}
  coupler: {type: RigidBody, m: 0.5, inertia: 1e-2, s: [0.05, 0.2]}
  rocker: {type: RigidBody, m: 0.25, inertia: 1.3e-3, s: [0.125, 0.1]}
  motor: {type: Hinge, b0: frame, b1: crank, at: [0, 0], drive: pi*t}
  pin: {type: Hinge, b0: crank, b1: coupler, at: [-0.1, 0]}
  knee: {type: Hinge, b0: coupler, b1: rocker, at: [0.05, 0.2]}
  pivot: {type: Hinge, b0: frame, b1: rocker, at: [0.2, 0]}
  tip: {type: Point, body: coupler, offset: [0.15, 0.2]}
  path: {type: Tracker, track: [tip.s, motor.torque]}
