module_sources = files(
  'builtin.c',
  'circuits/devices.c',
  'circuits/passive.c',
  'circuits/sources.c',
  'flight/atmosphere.c',
  'flight/thrust_curve.c',
  'joints/ball_joint.c',
  'joints/gear.c',
  'joints/hinge.c',
  'joints/rod.c',
  'joints/slider.c',
  'joints/weld.c',
  'mechanics/body.c',
  'mechanics/cable.c',
  'mechanics/collide.c',
  'mechanics/collide_forces.c',
  'mechanics/collide_grid.c',
  'mechanics/collide_near.c',
  'mechanics/collide_pairs.c',
  'mechanics/collide_tangent.c',
  'mechanics/damper.c',
  'mechanics/drag.c',
  'mechanics/fin.c',
  'mechanics/force.c',
  'mechanics/gravity.c',
  'mechanics/ground.c',
  'mechanics/point.c',
  'mechanics/rigid_body.c',
  'mechanics/spring.c',
  'mechanics/torque.c',
  'signals/delay.c',
  'signals/equations.c',
  'signals/event.c',
  'signals/history.c',
  'signals/noise.c',
  'signals/nonlinear.c',
  'signals/pid.c',
  'signals/queue.c',
  'signals/recall.c',
  'signals/require.c',
  'signals/state_space.c',
  'signals/stats.c',
  'signals/transfer_function.c',
)

library_parts += {'modules': {'sources': module_sources, 'arguments': lighter_checks}}

subdir('output')
subdir('signals/table')
subdir('structures')

# Each file that has an update, with the others that this calls into.
traced_modules = [
  ['circuits/devices.c', 'circuits/passive.c', 'circuits/sources.c'],
  ['flight/atmosphere.c'],
  ['flight/thrust_curve.c'],
  ['joints/ball_joint.c', 'joints/gear.c', 'joints/hinge.c', 'joints/rod.c', 'joints/slider.c', 'joints/weld.c'],
  ['mechanics/body.c'],
  ['mechanics/cable.c'],
  ['mechanics/damper.c'],
  ['mechanics/drag.c'],
  ['mechanics/fin.c'],
  ['mechanics/force.c'],
  ['mechanics/gravity.c'],
  ['mechanics/ground.c'],
  ['mechanics/point.c'],
  ['mechanics/rigid_body.c'],
  ['mechanics/spring.c'],
  ['mechanics/torque.c'],
  ['signals/delay.c', 'signals/recall.c'],
  ['signals/nonlinear.c'],
  ['signals/pid.c'],
  ['signals/state_space.c'],
  ['signals/stats.c'],
  ['signals/table/map.c'],
  ['signals/table/table.c'],
]
trace_sources = []
foreach names : traced_modules
  trace_sources += configure_file(
    input: 'trace.cpp.in',
    output: names[0].underscorify() + '.cpp',
    configuration: {'INCLUDES': '#include "' + '"\n#include "'.join(names) + '"'},
  )
endforeach
builtin_traces = static_library(
  'traces', trace_sources, cpp_args: [trace_flags, lighter_checks], include_directories: public_includes, pic: true,
).extract_all_objects(recursive: false)
