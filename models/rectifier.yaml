# A bridge rectifier with a smoothing capacitor. Try --set store.C=100e-6 for more ripple.
run: {end: 0.1}
modules:
  earth: {type: Node, v: 0}
  out: {type: Node}
  inner: {type: Node}
  end: {type: Node, count: 2}
  mains: {type: VoltageSource, p: "end[0]", n: inner, v: 12*sin(100*pi*t)}
  winding: {type: Resistor, p: inner, n: "end[1]", R: 1}
  leak: {type: Resistor, p: "end[1]", n: earth, R: 1e6}
  upper: {type: Diode, count: 2, p: "end[i]", n: out, Is: 1e-9, Vt: 0.04}
  lower: {type: Diode, count: 2, p: earth, n: "end[i]", Is: 1e-9, Vt: 0.04}
  store: {type: Capacitor, p: out, n: earth, C: 1e-3}
  load: {type: Resistor, p: out, n: earth, R: 100}
  wave: {type: Tracker, track: [mains.v, mains.i, out.v]}
