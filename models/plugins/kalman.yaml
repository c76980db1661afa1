# sinew run models/plugins/kalman.yaml --plugin models/plugins/kalman.c
params: {damping: 0.3, noise: 0.02}
run: {end: 10}
modules:
  swing: {type: Equations, states: {angle: 1, rate: 0}, der: {angle: rate, rate: -9.81*sin(angle) - damping*rate}}
  filter:
    type: PendulumFilter
    z: sin(swing.angle) + sensor.y
    g_over_l: 9.81
    R: noise^2
    x: [0.7, 0, 0]
    P: [[0.1, 0, 0], [0, 0.1, 0], [0, 0, 0.25]]
    every: 0.05
  sensor: {type: Noise, sigma: noise, every: 0.05}
  estimates: {type: Tracker, every: 0.05, track: [swing.angle, filter.x, doubt: "sqrt(filter.P[2][2])"]}
