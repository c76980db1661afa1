# Compiled plans inline these. An update that calls into another file, or into libm for more than a root, stays out.
inlined_modules = files(
  'mechanics/body.c',
  'mechanics/damper.c',
  'mechanics/drag.c',
  'mechanics/fin.c',
  'mechanics/force.c',
  'mechanics/gravity.c',
  'mechanics/ground.c',
  'mechanics/muscle.c',
  'mechanics/point.c',
  'mechanics/rigid_body.c',
  'mechanics/spring.c',
  'mechanics/torque.c',
  'signals/pid.c',
)
carried_sources += [inlined_modules, files('mechanics/body.h', 'mechanics/contact.h', 'mechanics/elastic.h')]

library_sources += inlined_modules + files(
  'builtin.c',
  'flight/atmosphere.c',
  'flight/thrust_curve.c',
  'mechanics/collide.c',
  'mechanics/collide_grid.c',
  'mechanics/collide_near.c',
  'signals/delay.c',
  'signals/equations.c',
  'signals/event.c',
  'signals/history.c',
  'signals/noise.c',
  'signals/queue.c',
  'signals/require.c',
  'signals/stats.c',
  'signals/transfer_function.c',
)

subdir('output')
subdir('signals/table')
subdir('structures')
