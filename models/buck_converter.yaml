# A buck converter starts up. With --set load.R=100 the coil's current stops in each period.
params: {duty: 0.45, period: 2e-5}
run: {end: 2e-3}
modules:
  earth: {type: Node, v: 0}
  supply: {type: Node, v: 12}
  middle: {type: Node}
  out: {type: Node}
  transistor: {type: Switch, p: supply, n: middle, closed: t % period < duty*period, R_on: 0.05}
  diode: {type: Diode, p: earth, n: middle, Is: 1e-6, Vt: 0.03}
  coil: {type: Inductor, p: middle, n: out, L: 1e-4}
  store: {type: Capacitor, p: out, n: earth, C: 4.7e-5}
  load: {type: Resistor, p: out, n: earth, R: 2.5}
  wave: {type: Tracker, every: period/20, track: [coil.i, out.v]}
