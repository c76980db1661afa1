# Islands on threads, with events, Delays and a source that they follow.
run: {end: 5}
modules:
  weather: {type: Equations, states: {T: 5}, der: {T: 5 + 4*sin(t) - T}}
  room: {type: Equations, count: 200, states: {T: 20}, vars: {on: 0}, der: {T: (30*on + weather.T - T)/(10 + i/20)}}
  sensor: {type: Delay, count: 200, u: "room[i].T", delay: 0.1 + i/1000, initial: 20}
  cold: {type: Event, count: 200, when: "sensor[i].y < 19", set: {"room[i].on": 1}}
  warm: {type: Event, count: 200, when: "sensor[i].y > 21", set: {"room[i].on": 0}}
  out: {type: Tracker, every: 0.5, track: [mean: "mean(room[*].T)"]}
