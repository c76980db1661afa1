# sinew run models/plugins/membrane.yaml --plugin models/plugins/membrane.c
# A rubber sheet of four squares hangs from one side.
dimensions: 3
params: {density: 1100, thickness: 1e-3}
run: {dt: 2e-4, end: 1}
modules:
  gravity: {type: Gravity}
  sheet:
    type: Mesh
    points: [[0, 0, 0], [1, 0, 0], [2, 0, 0], [0, 1, 0], [1, 1, 0], [2, 1, 0], [0, 2, 0], [1, 2, 0], [2, 2, 0]]
    faces: [[0, 1, 4, 3], [1, 2, 5, 4], [3, 4, 7, 6], [4, 5, 8, 7]]
    scale: 0.25
    pin: layout.x == 0
    body: {m: density*thickness*layout_area}
    face: {type: Membrane, modulus: 1e6, poisson: 0.45, thickness: thickness}
  motion: {type: Tracker, every: 0.01, track: ["sheet.body[5].s", strain: "sum(sheet.face[*].energy)"]}
