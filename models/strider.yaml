# A walker on six of Theo Jansen's legs, which one crank drives. The lengths are his, in centimetres.
dimensions: 2
run: {end: 3, dt: 0.001}
components:
  # A joint at the ends of two rods, to the left or the right of the line from one place to another.
  Corner:
    links: [from, to]
    params: {first: 1, second: 1, left: 1, radius: 0}
    vars:
      line: to.s - from.s
      along: 0.5 + (first^2 - second^2)/2e4/dot(line, line)
      across: left*sqrt(first^2/1e4/dot(line, line) - along^2)
    modules:
      at: {type: Body, m: 0.05, radius: radius, s: "from.s + along*line + across*[-line.y, line.x]"}
      near: {type: Rod, b0: from, b1: at}
      far: {type: Rod, b0: to, b1: at}
  Leg:
    links: [pin, pivot]
    params: {side: 1}
    modules:
      top: {type: Corner, from: pin, to: pivot, first: 50, second: 41.5, left: -side}
      low: {type: Corner, from: pin, to: pivot, first: 61.9, second: 39.3, left: side}
      hip: {type: Corner, from: top.at, to: pivot, first: 55.8, second: 40.1, left: -side}
      knee: {type: Corner, from: hip.at, to: low.at, first: 39.4, second: 36.7, left: -side}
      foot: {type: Corner, from: knee.at, to: low.at, first: 65.7, second: 49, left: -side, radius: 0.02}
modules:
  gravity: {type: Gravity}
  ground: {type: Ground, k: 5e3, c: 20, friction: 0.8}
  frame: {type: RigidBody, m: 3, inertia: 0.3, s: [0, 0.94]}
  crank: {type: RigidBody, m: 0.5, inertia: 0.01, s: frame.s}
  motor: {type: Hinge, b0: frame, b1: crank, at: frame.s, drive: 3*(t - 0.3*tanh(t/0.3))}
  pin: {type: Point, count: 3, body: crank, offset: "0.15*[cos(2*pi*i/3), sin(2*pi*i/3)]"}
  pivot: {type: Point, count: 2, body: frame, offset: [0.76*i - 0.38, -0.078]}
  rear: {type: Leg, count: 3, pin: "pin[i]", pivot: "pivot[0]"}
  front: {type: Leg, count: 3, pin: "pin[i]", pivot: "pivot[1]", side: -1}
  walk: {type: Tracker, every: 0.02, track: [frame.s, frame.angle, motor.torque]}
