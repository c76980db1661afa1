# sinew run models/plugins/tyre.yaml --plugin models/plugins/tyre.c
# A quarter of a car brakes, and its wheel locks where the road turns to snow.
params: {mass: 400, radius: 0.3, inertia: 1.2, brake: 600}
run: {end: 3}
modules:
  car: {type: Body, m: mass, v: 25}
  wheel:
    type: Equations
    states: {spin: 25/radius}
    der: {spin: (-radius*tyre.force - brake*tanh(spin))/inertia}
  tyre: {type: Tyre, car: car, load: 9.81*mass, rim: radius*wheel.spin, road: "if(car.s < 30, dry, snow)"}
  braking: {type: Tracker, every: 0.01, track: [car.v, tyre.slip, tyre.force, tyre.road]}
